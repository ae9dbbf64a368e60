import { useState } from "preact/hooks";
import type { CostSummary } from "../../protocol";
import { EFFORTS } from "../../shared/efforts";
import type { Effort } from "../../shared/messages";
import { Icon } from "../components/Icon";
import { runAction } from "../host";
import { MaskedMark } from "./MaskedMark";

const HOW_COUNTED = "Amounts are estimates, and include undone turns.";

interface Props {
  effort: Effort;
  maskedCount: number;
  cost?: CostSummary;
}

/** The line under the prompt box. The cost is a button, since a tooltip needs a mouse. */
export function StatusLine({ effort, maskedCount, cost }: Props) {
  const [isExplained, setIsExplained] = useState(false);
  return (
    <div class="status-line">
      <button
        class="picker effort"
        title="How hard the model thinks"
        onClick={() => runAction("chooseEffort")}
      >
        <span class="clipped">Effort: {EFFORTS[effort]?.name ?? effort}</span>
        <Icon name="chevron-down" />
      </button>
      {maskedCount > 0 && <MaskedMark count={maskedCount} />}
      {cost && (
        <button
          class="picker cost"
          title={cost.text}
          aria-expanded={isExplained}
          onClick={() => setIsExplained(!isExplained)}
        >
          Cost: {cost.amount}
        </button>
      )}
      {cost && isExplained && (
        <small role="status">
          {cost.text} {HOW_COUNTED}
        </small>
      )}
    </div>
  );
}
