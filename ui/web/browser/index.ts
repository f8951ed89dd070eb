import { connect } from "./api.js";
import { startApp } from "./app.js";
import { createComposer } from "./composer.js";
import { createFiles } from "./files.js";
import { createLayout } from "./layout.js";
import { createSessions } from "./sessions.js";
import { claimTab } from "./tab.js";

const PARTS = { claimTab, connect, createComposer, createFiles, createLayout, createSessions };
export type Parts = typeof PARTS;

/**
 * The page's script is the text of these functions, so it is type-checked with the rest and ships inside any bundle.
 * In return each must stand alone: the files of this folder import only types, and have no other top-level values.
 */
export const SCRIPT = `"use strict";(${startApp})({${Object.entries(PARTS).map(([name, part]) => `${name}:${part}`)}});`;
