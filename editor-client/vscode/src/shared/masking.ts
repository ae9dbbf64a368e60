export const MASKING_IS_ON = "Secret masking is on.";
