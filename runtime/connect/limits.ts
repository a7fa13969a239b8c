/** The most bytes in one row of a data file. */
export const MAX_ROW_BYTES = 16 * 1024 * 1024;

/** The most columns in a data file, and fields in a table. */
export const MAX_COLUMNS = 16_384;

/** The deepest nesting of an expression, a subprocess or a JSON value. */
export const MAX_NESTING = 200;

/** The most bytes that a workbook may unpack to. */
export const MAX_WORKBOOK_BYTES = 512 * 1024 * 1024;

/** The heap of a thread that moves rows. Rows die young, and a larger nursery adds memory but no speed. */
export const THREAD_LIMITS = { maxYoungGenerationSizeMb: 6 };

/** How long a run waits for another's lock before it fails. */
export const LOCK_WAIT_MS = 30_000;
