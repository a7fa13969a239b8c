import { codeOf, reasonOf } from "../../connect/errors.js";
import { PlaypenError } from "../../core/errors.js";

/** The object is no longer the version that was being read or appended to. */
export class ObjectChanged extends PlaypenError {}

// A server's own words for these repeat the key or the account, which may be private.
const CAUSES = new Map([
  ["NoSuchBucket", "there is no such bucket"],
  ["NoSuchKey", "there is no such object"],
  ["NoSuchUpload", "the server has dropped the upload"],
  ["AccessDenied", "access is denied"],
  ["InvalidAccessKeyId", "the server does not know the access key; check the AWS credentials"],
  ["SignatureDoesNotMatch", "the secret key is wrong; check the AWS credentials"],
  ["ExpiredToken", "the AWS credentials have expired"],
  [
    "CredentialsProviderError",
    "no AWS credentials could be loaded; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
  ],
  ["ECONNREFUSED", "the server refused the connection"],
  ["ECONNRESET", "the connection was lost"],
  ["EPIPE", "the connection was lost"],
  ["ENOTFOUND", "the server's name is not known; check AWS_ENDPOINT_URL_S3 and AWS_REGION"],
  ["ERR_INVALID_URL", "the endpoint is not a URL such as https://host:9000; check AWS_ENDPOINT_URL_S3"],
  ["TimeoutError", "the server did not answer in time"],
]);

/** What the SDK calls an error, such as `NoSuchKey`. */
export function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : "";
}

/** Whether the server turned a request down the only time that it was sent, so that it had no effect. */
export function isRefusal(error: unknown): boolean {
  const { httpStatusCode = 0, attempts } = metadataOf(error);
  return attempts === 1 && httpStatusCode >= 400 && httpStatusCode < 500;
}

/** Whether a conditional request failed because of another writer. */
export function isConflict(error: unknown): boolean {
  return (
    error instanceof ObjectChanged ||
    metadataOf(error).httpStatusCode === 412 ||
    ["PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"].includes(nameOf(error))
  );
}

/** Why a request failed, in a user's words. */
export function causeOf(error: unknown): string {
  const known = CAUSES.get(codeOf(error) ?? "") ?? CAUSES.get(nameOf(error));
  if (known !== undefined) return known;
  const status = metadataOf(error).httpStatusCode;
  const [reason = ""] = reasonOf(error).split("\n");
  return status === undefined ? reason : `the server answered ${status} (${nameOf(error)}): ${reason}`;
}

/** Says what was being done when a request failed, unless the error already explains itself. */
export function explainS3(doing: string, error: unknown): PlaypenError {
  if (error instanceof PlaypenError) return error;
  return new PlaypenError(`${doing}: ${causeOf(error)}`, { cause: error });
}

/** The same, for a request that asks whether an object is there. */
export function explainLookup(doing: string, error: unknown): PlaypenError {
  if (nameOf(error) !== "AccessDenied") return explainS3(doing, error);
  return new PlaypenError(
    `${doing}: access is denied. It needs s3:GetObject, and without s3:ListBucket an object that is not there is denied too`,
    { cause: error },
  );
}

interface Metadata {
  readonly httpStatusCode?: number;
  readonly attempts?: number;
}

function metadataOf(error: unknown): Metadata {
  return (error as { $metadata?: Metadata } | undefined)?.$metadata ?? {};
}
