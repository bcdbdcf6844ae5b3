import { percent } from "../../src/common/words.ts";
import type { Cell, Column, Table } from "../../src/domain/table.ts";
import { cellText, intervalText, isUnknown } from "../../src/report/cells.ts";
import type { OutlinePart } from "../../src/report/outline/part.ts";

export function Parts({ parts }: { parts: OutlinePart[] }) {
  return (
    <>
      {parts.map((part, at) => {
        if (typeof part === "string") return <p key={at}>{part}</p>;
        if ("rows" in part) return <TableView key={at} table={part} />;
        return (
          <div key={at} class="remarks">
            <strong>{part.title}</strong>
            <ul>
              {part.lines.map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
          </div>
        );
      })}
    </>
  );
}

function TableView({ table: { name, title, columns, rows, note, warning } }: { table: Table }) {
  const entries = Object.entries(columns);
  return (
    <figure class="table" data-table={name}>
      {title && <figcaption>{title}</figcaption>}
      <div class="scroll">
        <table>
          {entries.some(([, { label }]) => label) && (
            <thead>
              <tr>
                {entries.map(([key, { label, format }]) => (
                  <th key={key} scope="col" class={format}>
                    {label}
                  </th>
                ))}
              </tr>
            </thead>
          )}
          <tbody>
            {rows.map((row, at) => (
              <tr key={at}>
                {entries.map(([key, { format }]) => (
                  <td key={key} class={format}>
                    <CellView cell={row[key] ?? null} format={format} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {note && <p class="note">{note}</p>}
      {warning && <p class="note">{warning}</p>}
    </figure>
  );
}

function CellView({ cell, format }: { cell: Cell; format: Column["format"] }) {
  if (cell === null || typeof cell !== "object" || isUnknown(cell)) return <>{cellText(cell, format)}</>;
  return (
    <>
      {percent(cell.value ?? 0)}
      <small>{intervalText(cell)}</small>
    </>
  );
}
