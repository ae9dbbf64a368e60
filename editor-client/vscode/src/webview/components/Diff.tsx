import type { DiffLine } from "../../shared/diffLines";

export function Diff({ lines }: { lines: DiffLine[] }) {
  return (
    <pre class="diff" tabIndex={0}>
      {lines.map(({ kind, text }, index) => (
        <div key={index} class={kind}>
          {text || " "}
        </div>
      ))}
    </pre>
  );
}
