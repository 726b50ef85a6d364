// A link's QR code, with its size and its colours.
import { button, download } from "../core/actions.js";
import { getFile } from "../core/api.js";
import { openDialog } from "../core/dialog.js";
import { box, faint, h } from "../core/dom.js";
import { labelled, select } from "../core/fields.js";
import { endpoint, identity, source } from "./model.js";

const SIZES = [256, 512, 1024, 2048, 4096];
/** Cameras need dark squares on a ground that is at least so much lighter. */
const CONTRAST_MIN = 0.4;

/**
 * @param {string} color Such as `#0b7a62`.
 * @returns {number} From 0 to 1.
 */
function lightness(color) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16) / 255);
  return 0.299 * red + 0.587 * green + 0.114 * blue;
}

/**
 * @param {import("./model.js").Link} link
 * @returns {void}
 */
export function showQrCode(link) {
  const size = Object.assign(
    select(
      SIZES.map((pixels) => [String(pixels), `At least ${pixels} pixels`]),
      "1024",
    ),
    { name: "size" },
  );
  const color = h("input", { type: "color", name: "color", value: "#000000" });
  const background = h("input", { type: "color", name: "background", value: "#ffffff" });
  const canvas = h("canvas", {
    className: "qr",
    role: "img",
    ariaLabel: `The QR code of ${source(link)}`,
  });
  const warning = h("p", { className: "error", role: "status" });
  const { path, query } = endpoint(identity(link), "/qr");
  const image = (/** @type {string} */ format, pixels = size.value) =>
    getFile(path, {
      query: { ...query, format, size: pixels, color: color.value, background: background.value },
    });
  const preview = async () => {
    const isFaint = lightness(background.value) - lightness(color.value) < CONTRAST_MIN;
    warning.textContent = isFaint
      ? "Cameras may not read this. Choose dark squares on a light ground."
      : "";
    try {
      const bitmap = await createImageBitmap(await image("png", "400"));
      Object.assign(canvas, { width: bitmap.width, height: bitmap.height })
        .getContext("2d")
        ?.drawImage(bitmap, 0, 0);
    } catch {
      warning.textContent =
        "The code cannot be drawn. Its link may be too long, or the server out of reach.";
    }
  };
  color.onchange = background.onchange = preview;
  const save = (/** @type {string} */ format) =>
    button(`Download ${format.toUpperCase()}`, async () =>
      download(await image(format), ["qr", source(link)], format),
    );
  const dialog = openDialog(
    "QR code",
    box(
      "stack",
      canvas,
      faint(link.short_url),
      box(
        "line",
        labelled("Size", size),
        labelled("Squares", color),
        labelled("Ground", background),
      ),
      warning,
      box(
        "row",
        save("png"),
        save("svg"),
        button("Close", () => dialog.close()),
      ),
    ),
  );
  preview();
}
