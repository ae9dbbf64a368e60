import { Icon } from "./Icon";

/** A spinner with a label. */
export function Activity({ label }: { label: string }) {
  return (
    <div class="activity">
      <Icon name="loading" />
      {label}…
    </div>
  );
}
