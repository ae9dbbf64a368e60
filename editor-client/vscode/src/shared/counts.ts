/** Returns a count of files in words, such as "1 file" or "1,200 more files". */
export function countOfFiles(count: number, adjective?: string): string {
  const noun = count === 1 ? "file" : "files";
  return [count.toLocaleString("en"), adjective, noun].filter(Boolean).join(" ");
}
