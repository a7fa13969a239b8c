/** What a later run needs in order to settle a change. It goes in the journal, so it is plain data with no login. */
export interface Plan {
  /** The name of the store whose change it is, or `transaction`. */
  readonly kind: string;
  /** Whether it is the rename of a local file, which shows by itself whether it has been made, and can be undone. */
  readonly isRename?: true;
}

/** The order of a commit. What is likeliest to fail goes first, and what can be undone goes last. */
export const COMMIT_ORDER = { localDatabase: 0, server: 1, object: 2, file: 3 } as const;

/** Something that outputs change, as other runs know it. */
export interface Target {
  /** Equal for two runs that write it. */
  readonly key: string;
  /** The folder that it is in, if it is on a disk. */
  readonly folder?: string | undefined;
  /** Whether nothing else keeps two runs from publishing it at once. */
  readonly needsLock?: boolean;
}

/** A prepared step of a commit, which happens whole or not at all: a rename, a transaction or an upload. */
export interface Change {
  readonly order: number;
  /** Whether making it twice would double rows. */
  readonly appends: boolean;
  plan(): Plan;
  /** Text by which `Recovery.isMade` can tell. It is asked for just before the change is made. */
  receipt?(): Promise<string | undefined>;
  /** Throws an `InDoubtError` if it may have been made all the same. */
  commit(): Promise<void>;
  /** Once it is made: the version that an append has given its object. */
  readonly version?: string | undefined;
}

/** A change, as it is found again from its plan. */
export interface Recovery {
  /** Whether it has been made, if that can be told. One that has not can no longer come about by itself. */
  isMade(receipt: string | undefined): Promise<boolean | undefined>;
  /** Once `isMade` has said yes: as for a `Change`, if that can still be told. */
  version?(): string | undefined;
  /** Prepares it again. */
  redo(): Promise<Change>;
  /** Takes it back, where that can be done. */
  readonly undo?: (() => Promise<void>) | undefined;
}
