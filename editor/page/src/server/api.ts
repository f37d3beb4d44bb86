// The requests of editor/protocol.md.
import type {
  Catalog,
  Completions,
  Description,
  Draft,
  Edit,
  Listing,
  Offer,
  Path,
  PinName,
  Session,
} from "./protocol";

const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? "";

/** What the server said to a request that it would not serve. The status is 0 if it did not answer. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const refused = (error: unknown, status: number) => error instanceof Refusal && error.status === status;

async function request(method: string, url: string, body?: BodyInit, headers?: Record<string, string>) {
  const options = {
    method,
    body,
    cache: "no-store",
    headers: { Authorization: `Bearer ${token}`, ...headers },
  } as const;
  const response = await fetch(`/api/${url}`, options).catch(() => {
    throw new Refusal(0, "flowedit does not answer");
  });
  if (response.ok) return response;
  const answer = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Refusal(response.status, answer.error ?? response.statusText);
}

async function ask<T>(url: string, body?: object): Promise<T> {
  const json = { "Content-Type": "application/json" };
  const response = await (body ? request("POST", url, JSON.stringify(body), json) : request("GET", url));
  return (await response.json()) as T;
}

const file = (path: Path) => `file?path=${encodeURIComponent(path)}`;

export const api = {
  files: () => ask<Listing>("files"),
  async read(path: Path) {
    const response = await request("GET", file(path));
    return { bytes: new Uint8Array(await response.arrayBuffer()), version: response.headers.get("ETag") ?? "" };
  },
  /** Replaces that version of the file, or with none creates it. */
  async write(path: Path, bytes: Uint8Array<ArrayBuffer>, version: string | undefined) {
    const condition: Record<string, string> = version ? { "If-Match": version } : { "If-None-Match": "*" };
    return (await (await request("PUT", file(path), bytes, condition)).json()) as { version: string };
  },
  move: (from: Path, to: Path) => ask<{ version: string }>("move", { from, to }),

  catalog: () => ask<Catalog>("catalog"),
  check: (draft: Draft) => ask<Description>("check", draft),
  offers: (draft: Draft, pin?: PinName) => ask<{ offers: Offer[] }>("offers", { ...draft, pin }),
  complete: (draft: Draft, node: string, what: { setting: string } | { before: string }) =>
    ask<Completions>("complete", { ...draft, node, ...what }),
  rename: (draft: Draft, kind: string, name: string, to: string) =>
    ask<{ edits: Edit[] }>("rename", { ...draft, kind, name, to }),

  sessions: () => ask<{ sessions: Session[] }>("sessions"),
  play: (draft: Draft) => ask<{ id: number }>("play", draft),
  reload: (id: number, draft: Draft) => ask<object>(`play?id=${id}`, draft),
  command: <T>(id: number, command: { do: string }) => ask<T>(`session?id=${id}`, command),
  end: (id: number) => request("DELETE", `session?id=${id}`),
};
