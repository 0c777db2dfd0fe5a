// Usage: node validate.js SCHEMA LINES. Prints a JSON array of whether each line is valid.

import { readFileSync } from "node:fs";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";

const [schema, lines] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
// A tuple with optional items is valid JSON Schema, though Ajv frowns on it.
const ajv = new Ajv({ strictTypes: true, strictTuples: false, ownProperties: true });
const validate = addFormats(ajv).compile(JSON.parse(schema));
console.log(JSON.stringify(lines.split("\n").map((line) => validate(JSON.parse(line)))));
