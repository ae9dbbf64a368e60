import type { ImageBlock } from "../../protocol";

const TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export function imagesIn(transfer: DataTransfer | null): File[] {
  return Array.from(transfer?.files ?? []).filter(({ type }) => TYPES.includes(type));
}

export function imageBlock(file: File): Promise<ImageBlock> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      const data = (reader.result as string).split(",")[1]!;
      resolve({ type: "image", mimeType: file.type, data });
    };
    reader.onerror = () => reject(reader.error!);
    reader.readAsDataURL(file);
  });
}
