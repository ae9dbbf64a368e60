import type { Action, ModelAndMode } from "../../shared/messages";
import { MODES } from "../../shared/modes";
import { Icon } from "../components/Icon";
import { runAction } from "../host";

/**
 * The buttons for the mode and the model. They are off during a turn, which a new choice would not
 * affect.
 */
export function Pickers({ mode, model, isBusy }: ModelAndMode & { isBusy: boolean }) {
  const picker = (what: string, action: Action, value: string, short = value) => (
    <button
      class={`picker ${action}`}
      aria-label={`${what}: ${value}`}
      title={`${what}: ${value}`}
      disabled={isBusy}
      onClick={() => runAction(action)}
    >
      <span class="clipped">{short}</span>
      {!isBusy && <Icon name="chevron-down" />}
    </button>
  );
  const shortModel = model?.startsWith("script/") ? "Scripted" : model?.replace(/^[^/]*\//, "");
  return (
    <>
      {mode && picker("Mode", "chooseMode", MODES[mode]?.name ?? mode)}
      {mode && picker("Model", "chooseModel", model ?? "none", shortModel ?? "Model")}
    </>
  );
}
