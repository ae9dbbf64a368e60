import { Icon } from "./Icon";

/** A spinner with a label. */
export function Activity({ label, aside }: { label: string; aside?: string }) {
  return (
    <div class="activity">
      <Icon name="loading" />
      {label}… {aside}
    </div>
  );
}
