import type { Tokens } from "../state/selectors";

const NEARLY_FULL_PERCENT = 70;
const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** The ring that shows how full the model's context is. */
export function ContextMeter({ tokens }: { tokens: Tokens }) {
  const { inContext, window, input, output } = tokens;
  const percent = Math.min(100, Math.round((100 * inContext) / window));
  const words =
    `Context: ${SHORT.format(inContext)} of ${SHORT.format(window)} tokens (${percent}%).\n` +
    `This chat: ${SHORT.format(input)} in, ${SHORT.format(output)} out.`;
  return (
    <small
      class="meter"
      role="meter"
      aria-label="Context"
      aria-valuenow={percent}
      aria-valuetext={words}
      title={words}
      data-full={percent >= NEARLY_FULL_PERCENT}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      <span>{percent}%</span>
    </small>
  );
}
