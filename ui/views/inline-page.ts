import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { ToolError } from "../../helpers/errors.js";
import type { Workspace } from "../../helpers/workspace.js";

export interface InlinedPage {
  source: string;
  /** What the page refers to and did not get: remote, missing, private or too large. */
  leftOut: string[];
}

const MOST_BYTES = 4 << 20;
const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css;charset=utf-8",
  ".js": "text/javascript;charset=utf-8",
  ".mjs": "text/javascript;charset=utf-8",
  ".gif": "image/gif",
  ".ico": "image/x-icon",
  ".jpeg": "image/jpeg",
  ".jpg": "image/jpeg",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".webp": "image/webp",
  ".ttf": "font/ttf",
  ".woff": "font/woff",
  ".woff2": "font/woff2",
};

/** Each pattern's first group is what stands before a reference, and its second is the reference. */
const IN_TAGS = /(<(?:link|script|img|source)\s(?:[^<>]{0,500}?\s)?(?:src|href)\s*=\s*["']?)([^"'\s<>]+)/gi;
const IN_STYLES = /(\burl\(\s*["']?|@import\s*["'])([^"'()\s]+)/g;
const IN_SCRIPTS = /(\b(?:from|import)[\s(]{0,20}["'])((?:\.{0,2}\/|https?:)[^"'\s]+)/g;
const STYLES_IN_PAGE = /<style\b[\s\S]*?(?:<\/style|$)|\sstyle=(?:"[^"]*"|'[^']*')/gi;
const SCRIPTS_IN_PAGE = /<script\b[\s\S]*?(?:<\/script|$)/gi;

/** A page with its local styles, scripts and images as data URLs. All of it is read through the workspace. */
export function inlinePage(workspace: Workspace, page: string): InlinedPage {
  const leftOut = new Set<string>();
  let room = MOST_BYTES;

  const rewrite = (text: string, pattern: RegExp, trail: readonly string[]): string =>
    text.replace(pattern, (whole, before: string, reference: string) => {
      if (/^(data:|#|%23)/i.test(reference)) return whole;
      const url = dataUrl(reference, trail);
      if (!url) leftOut.add(reference);
      return before + (url ?? reference);
    });

  /** `trail` is the files that led here, the latest last. */
  const dataUrl = (reference: string, trail: readonly string[]): string | undefined => {
    if (/^([a-z][\w+.-]*:|\/\/)/i.test(reference)) return undefined;
    try {
      const local = decodeURIComponent(reference.replace(/[?#].*/, ""));
      const folder = local.startsWith("/") ? "." : posix.dirname(trail.at(-1) ?? "");
      const { absolute, relative, stats } = workspace.file(posix.join(folder, local));
      const type = MEDIA_TYPES[posix.extname(relative).toLowerCase()];
      if (!type || stats.size > room || trail.includes(relative)) return undefined;
      room -= stats.size;
      const bytes = readFileSync(absolute);
      const pattern = type.startsWith("text/") && (type.startsWith("text/css") ? IN_STYLES : IN_SCRIPTS);
      const content = pattern ? Buffer.from(rewrite(bytes.toString(), pattern, [...trail, relative])) : bytes;
      // Each level of imports is encoded again, so what it adds counts too.
      room -= content.length - bytes.length;
      return `data:${type};base64,${content.toString("base64")}`;
    } catch (error) {
      if (error instanceof ToolError || error instanceof URIError) return undefined;
      throw error;
    }
  };

  const trail = [workspace.file(page).relative];
  const source = workspace
    .read(page)
    .replace(STYLES_IN_PAGE, (style) => rewrite(style, IN_STYLES, trail))
    .replace(SCRIPTS_IN_PAGE, (script) => rewrite(script, IN_SCRIPTS, trail));
  return { source: rewrite(source, IN_TAGS, trail), leftOut: [...leftOut] };
}
