import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync } from "node:fs";
import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { TourCopies } from "../src/tour/copies";

const BUNDLED = join(__dirname, "../../../examples/tour");
const read = (folder: string, name: string) => readFileSync(join(folder, name), "utf8");
let scratch: string;
let copies: TourCopies;

beforeEach(() => {
  scratch = mkdtempSync(join(tmpdir(), "tour-copies-"));
  vi.stubEnv("TMPDIR", scratch);
  copies = new TourCopies(BUNDLED, join(scratch, "records"));
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(scratch, { recursive: true });
});

test("a reset puts a copy back to the start, loses nothing, and follows no link out of it", async () => {
  const [copy, outside] = [await copies.create(), join(scratch, "outside")];
  mkdirSync(outside);
  writeFileSync(join(outside, "mine"), "kept");
  symlinkSync(outside, join(copy, "link"));
  writeFileSync(join(copy, "cart.py"), "changed");
  writeFileSync(join(copy, ".agent-ls/settings.local.json"), "{}");

  const earlier = await copies.reset(copy);

  expect(read(earlier, "cart.py")).toBe("changed");
  expect(read(copy, "cart.py")).toBe(read(BUNDLED, "cart.py"));
  expect(existsSync(join(copy, ".agent-ls/settings.local.json"))).toBe(false);
  expect(read(outside, "mine")).toBe("kept");
});

test("a folder that only looks like a copy is none, and is never reset", async () => {
  const clone = join(scratch, "agent-ls-tour-abc123/shop");
  cpSync(await copies.create(), clone, { recursive: true });
  writeFileSync(join(clone, "cart.py"), "mine");

  expect(copies.has(clone)).toBe(false);
  await expect(copies.reset(clone)).rejects.toThrow("not a copy");
  expect(read(clone, "cart.py")).toBe("mine");
});
