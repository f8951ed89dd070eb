import { globMatcher } from "./paths.js";

export const DEFAULT_SECRET_FILES: readonly string[] = [
  "{.env,.env.*,*.env,.envrc}",
  "!*{.example,.sample,.template,.dist,.pub,example.env,sample.env}",
  "id_{rsa,dsa,ecdsa,ed25519}*",
  "*.{pem,key,p12,pfx,jks}",
  "{.npmrc,.yarnrc.yml,.pypirc,pip.conf,.netrc,.git-credentials}",
  "**/.git/**/config",
  "**/{.cargo,.aws}/credentials*",
];

/** Files that are secret only when they hold a token, and that tools need either way. */
export const isToolSettings = globMatcher(["{.npmrc,npmrc,.yarnrc.yml,pip.conf,gitconfig}", "**/.git/**/config"]);

const TOKEN_LINE = /^\s*[^=\s[]*(token|password|secret|_auth|authident|extraheader|\bkey)\w*\s*[=:]|password=/i;
const URL_CREDENTIALS = /(?<!ssh:\/\/)(?<=:\/\/)[^\s/]+@/gi;

export function withoutUrlCredentials(text: string): string {
  return text.replace(URL_CREDENTIALS, "");
}

/** A settings file of npm, pip, Cargo or git, less its tokens and passwords. */
export function withoutTokens(text: string): string {
  return withoutUrlCredentials(text)
    .split("\n")
    .filter((line) => !TOKEN_LINE.test(line))
    .join("\n");
}
