// The pages load Idiomorph as a plain script, which defines it globally.
declare const Idiomorph: typeof import("idiomorph").Idiomorph;
