// Edits of a data table. A row is a list in step with the columns, or an object by their names.
import type { Document } from "../text/document";
import type { Key, Written } from "../text/json";

export interface Table {
  columns: Key;
  rows: Key;
}

const nameOf = (document: Document, table: Table, column: number) =>
  document.string([...table.columns, column, "name"]) ?? "";

export function cellKey(document: Document, table: Table, row: number, column: number): Key {
  const byName = document.source([...table.rows, row])?.startsWith("{");
  return [...table.rows, row, byName ? nameOf(document, table, column) : column];
}

/** Sets a cell, and adds the rows and cells before it that are missing. `fill` gives what those hold. */
export function setCell(
  document: Document,
  table: Table,
  row: number,
  column: number,
  value: Written,
  fill: (column: number) => Written,
) {
  for (let rows = document.indices(table.rows).length; rows <= row; rows++)
    document.append(table.rows, document.indices(table.columns).map(fill));
  const key = cellKey(document, table, row, column);
  if (key.at(-1) === column)
    for (let i = document.indices([...table.rows, row]).length; i < column; i++)
      document.append([...table.rows, row], fill(i));
  document.set(key, value);
}

export function addColumn(document: Document, table: Table, declaration: Written, zero: Written): void {
  const column = document.indices(table.columns).length;
  document.append(table.columns, declaration);
  const fill = (other: number) => document.get([...table.columns, other, "default"]) ?? zero;
  for (const row of document.indices(table.rows)) setCell(document, table, row, column, zero, fill);
}

export function removeColumn(document: Document, table: Table, column: number): void {
  for (const row of document.indices(table.rows)) document.remove(cellKey(document, table, row, column));
  document.remove([...table.columns, column]);
}

export function renameColumn(document: Document, table: Table, column: number, name: string): void {
  const old = nameOf(document, table, column);
  for (const row of document.indices(table.rows)) document.rename([...table.rows, row, old], name);
  const key = [...table.columns.slice(0, -1), "key"];
  for (const one of [key, ...document.indices(key).map((index) => [...key, index])])
    if (document.string(one) === old) document.set(one, name);
  document.set([...table.columns, column, "name"], name);
}

/** The cells of what a spreadsheet puts on the clipboard: tabs part them, and quotes guard those with a line break. */
export function pastedCells(text: string): string[][] {
  const rows: string[][] = [[]];
  const cells = text.replace(/(\r\n|\n|\r)$/, "").matchAll(/(?:"((?:[^"]|"")*)"|([^\t\r\n]*))(\t|\r\n|\n|\r|$)/g);
  for (const [, quoted, plain, end] of cells) {
    rows.at(-1)?.push(quoted?.replaceAll('""', '"') ?? plain ?? "");
    if (end === "") break;
    if (end !== "\t") rows.push([]);
  }
  return rows;
}
