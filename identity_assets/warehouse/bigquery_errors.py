"""Which of BigQuery's errors to wait out, and what to say about the rest."""

from collections.abc import Iterator
from contextlib import contextmanager

import tenacity
from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError
from google.auth.exceptions import GoogleAuthError

from identity_assets.errors import IdentityError, SettingError, WriteConflictError
from identity_assets.warehouse.engine import CONFLICT

_PASSING_REASONS = {
    "duplicate",  # Two runs created a table at once. Even IF NOT EXISTS and OR REPLACE can fail so.
    "backendError",
    "internalError",
    "rateLimitExceeded",
    "jobBackendError",
    "jobInternalError",
    "jobRateLimitExceeded",
}
_CANCELLED = ("concurrent update", "Could not serialize access")


def _details(error: GoogleAPICallError) -> list[dict[str, str]]:
    # The Storage API speaks gRPC, and its errors hold the failed call instead.
    return [detail for detail in error.errors if isinstance(detail, dict)]


def _reasons(error: GoogleAPICallError) -> set[str]:
    return {detail["reason"] for detail in _details(error) if "reason" in detail}


def _will_pass(error: BaseException) -> bool:
    return isinstance(error, GoogleAPICallError) and bool(
        _reasons(error) & _PASSING_REASONS or any(phrase in error.message for phrase in _CANCELLED)
    )


# Safe for a publish too: if it did commit after all, its guard stops the repeat.
with_backoff = tenacity.retry(
    retry=tenacity.retry_if_exception(_will_pass),
    wait=tenacity.wait_random_exponential(max=60),
    stop=tenacity.stop_after_attempt(10),
    reraise=True,
)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except GoogleAuthError as error:
        raise _no_credentials(error.args[0]) from error
    except GoogleAPICallError as error:
        raise _explain(error) from error
    except (GoogleAPIError, OSError) as error:
        raise IdentityError(f"BigQuery did not answer: {error}. Run again.") from error


def _no_credentials(cause: str) -> SettingError:
    return SettingError(
        "Found no usable Google credentials. Run `gcloud auth application-default login`, or set "
        f"IDENTITY_GCP_CREDENTIALS to a service account's key in base64. ({cause})"
    )


def _explain(error: GoogleAPICallError) -> IdentityError:
    reasons = _reasons(error)
    cause = next((detail["message"] for detail in _details(error) if "message" in detail), error.message).rstrip(".")
    if CONFLICT in error.message:
        return WriteConflictError()
    if error.code == 401:
        return _no_credentials(cause)
    if "billingNotEnabled" in reasons:
        return SettingError(
            "This is a BigQuery sandbox project, which cannot change rows. Enable billing on it, "
            "or keep the source and set IDENTITY_WAREHOUSE to a DuckDB file."
        )
    if "bytesBilledLimitExceeded" in reasons:
        return IdentityError(f"{cause}. Load fewer days at a time, or raise IDENTITY_MAX_BYTES_BILLED.")
    if "accessDenied" in reasons or (error.code == 403 and not reasons):
        return SettingError(
            f"{cause}. Grant roles/bigquery.jobUser and roles/bigquery.readSessionUser on the project, "
            "roles/bigquery.dataViewer on the export and roles/bigquery.dataEditor on the warehouse."
        )
    return IdentityError(f"BigQuery: {cause}.")
