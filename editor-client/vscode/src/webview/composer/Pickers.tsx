import type { Action, Choice } from "../../shared/messages";
import { MODES } from "../../shared/modes";
import { act } from "../host";
import { Icon } from "../components/Icon";

/** A running turn keeps its mode, so a new choice would look like a brake and be none. */
export function Choices({ mode, model, isBusy }: Choice & { isBusy: boolean }) {
  const picker = (what: string, action: Action, value: string, short = value) => (
    <button
      class={`picker ${action}`}
      aria-label={`${what}: ${value}`}
      title={`${what}: ${value}`}
      disabled={isBusy}
      onClick={() => act(action)}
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
