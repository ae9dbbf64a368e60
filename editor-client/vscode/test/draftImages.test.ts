import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DraftImages } from "../src/chats/draftImages";

const image = (data: string) => ({ type: "image", mimeType: "image/png", data }) as const;

test("the images that fit are kept, and nothing is left once they are sent", () => {
  const scratch = mkdtempSync(join(tmpdir(), "draft-"));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const storage = join(scratch, "not yet there");
  expect(new DraftImages(storage).read()).toEqual([]);

  new DraftImages(storage).write([image("A"), image("B".repeat(20_000_000)), image("C")]);
  expect(new DraftImages(storage).read()).toEqual([image("A"), image("C")]);

  new DraftImages(storage).write([]);
  expect(readdirSync(storage)).toEqual([]);
});
