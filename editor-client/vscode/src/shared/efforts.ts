import type { Effort } from "./messages";

export const EFFORTS: Record<Effort, { name: string; meaning: string }> = {
  default: { name: "Default", meaning: "Left to the provider" },
  low: { name: "Low", meaning: "Thinks little, for quick and cheap answers" },
  medium: { name: "Medium", meaning: "Thinks a moderate amount" },
  high: { name: "High", meaning: "Thinks hard" },
  max: { name: "Max", meaning: "Thinks as much as the model can" },
};
