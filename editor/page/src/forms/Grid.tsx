// A data table's rows, edited as in a spreadsheet.
import { useState, type ClipboardEvent, type KeyboardEvent } from "react";
import { cellKey, pastedCells, setCell, type Table } from "../graph/tables";
import { readLiteral, showLiteral } from "../graph/values";
import type { Document } from "../text/document";
import { Raw, type Written } from "../text/json";
import { colourOf } from "../ui/colours";
import { IconButton } from "../ui/Icon";
import { edit } from "../workspace/history";
import { useFaults } from "./faults";
import { labelOf, literalsFor, typeIn } from "./Scalars";
import { TextBox } from "./TextBox";

const PAGE = 100;

function moveFocus(event: KeyboardEvent): void {
  const cell = (event.target as HTMLElement).closest("td");
  const by = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
  const row = cell?.parentElement as HTMLTableRowElement | undefined;
  const input =
    by && cell && row && row.closest("table")?.rows[row.rowIndex + by]?.cells[cell.cellIndex]?.querySelector("input");
  if (!input) return;
  event.preventDefault();
  input.focus();
  input.select();
}

export function Grid({ document, ...table }: Table & { document: Document }) {
  const [page, setPage] = useState(0);
  const faultAt = useFaults();
  const name = labelOf(table.rows.slice(0, -1));
  const rows = document.indices(table.rows);
  const pages = Math.ceil(rows.length / PAGE);
  const first = Math.max(Math.min(page, pages - 1), 0) * PAGE;
  const columns = document.indices(table.columns).map((index) => {
    const key = [...table.columns, index];
    const [type, given] = [typeIn(document, key), document.source([...key, "default"])];
    const literals = literalsFor(type);
    return {
      index,
      name: document.string([...key, "name"]),
      type,
      literals,
      fallback: showLiteral(document, [...key, "default"]),
      fill: given ? new Raw(given) : (literals.zero ?? null),
    };
  });
  const shown = rows.slice(first, first + PAGE);
  const widthOf = (column: number) =>
    Math.min(
      Math.max(8, ...shown.map((row) => showLiteral(document, cellKey(document, table, row, column)).length + 3)),
      60,
    );
  const fill = (column: number): Written => columns[column]?.fill ?? null;

  const type = (row: number, column: number, cells: string[][]) =>
    edit(`edit ${name}`, (d) => {
      if (cells.some((line) => column + line.length > columns.length))
        throw new Error(`What you pasted has more columns than ${name} has room for`);
      cells.forEach((line, down) =>
        line.forEach((text, across) => {
          const value = readLiteral(text, columns[column + across]?.literals ?? {});
          setCell(d, table, row + down, column + across, value === undefined ? fill(column + across) : value, fill);
        }),
      );
    });
  const paste = (row: number, column: number, event: ClipboardEvent) => {
    const cells = pastedCells(event.clipboardData.getData("text/plain"));
    if (cells.flat().length < 2) return;
    event.preventDefault();
    type(row, column, cells);
  };
  const addRow = () => {
    edit(`add a row to ${name}`, (d) =>
      d.append(
        table.rows,
        columns.map((column) => column.fill),
      ),
    );
    setPage(Math.floor(rows.length / PAGE));
  };

  return (
    <div className="grid">
      <table onKeyDown={moveFocus}>
        <thead>
          <tr>
            <td />
            {columns.map((column) => (
              <th key={column.index} style={{ width: `${widthOf(column.index)}ch` }}>
                {column.name} <small style={{ color: colourOf(column.type) }}>{column.type}</small>
              </th>
            ))}
            <td />
          </tr>
        </thead>
        <tbody>
          {shown.map((row) => (
            <tr key={row}>
              <th>{row + 1}</th>
              {columns.map(({ index, literals, fallback, ...column }) => (
                <td key={index}>
                  <TextBox
                    label={`${name} ${row + 1} ${column.name}`}
                    value={showLiteral(document, cellKey(document, table, row, index))}
                    placeholder={fallback}
                    fault={faultAt(cellKey(document, table, row, index))}
                    choices={literals.choices}
                    onCommit={(text) => type(row, index, [[text]])}
                    onPaste={(event) => paste(row, index, event)}
                  />
                </td>
              ))}
              <td className="tools">
                <IconButton
                  shape="up"
                  label={`Move row ${row + 1} up`}
                  disabled={row === 0}
                  onClick={() => edit("move a row", (d) => d.swap(table.rows, row, row - 1))}
                />
                <IconButton
                  shape="remove"
                  label={`Remove row ${row + 1}`}
                  onClick={() => edit("remove a row", (d) => d.remove([...table.rows, row]))}
                />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <footer>
        <button disabled={columns.length === 0} onClick={addRow}>
          Add a row
        </button>
        {pages > 1 && (
          <select
            aria-label={`Rows of ${name}`}
            value={first / PAGE}
            onChange={(event) => setPage(Number(event.target.value))}
          >
            {Array.from({ length: pages }, (_, index) => (
              <option key={index} value={index}>
                rows {index * PAGE + 1} to {Math.min((index + 1) * PAGE, rows.length)}
              </option>
            ))}
          </select>
        )}
      </footer>
    </div>
  );
}
