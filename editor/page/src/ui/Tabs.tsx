// A row of tabs.
interface Props<T> {
  label: string;
  tabs: { key: T; title: string; count?: number }[];
  active: T | undefined;
  onPick: (key: T) => void;
}

export function Tabs<T extends string>({ label, tabs, active, onPick }: Props<T>) {
  return (
    <div role="tablist" aria-label={label}>
      {tabs.map(({ key, title, count }) => (
        <button key={key} role="tab" aria-selected={key === active} onClick={() => onPick(key)}>
          {title}
          {count ? <span className="count">{count}</span> : null}
        </button>
      ))}
    </div>
  );
}
