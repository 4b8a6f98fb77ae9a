"""Which of BigQuery's errors to wait out, and what to say about the rest."""

from collections.abc import Iterator
from contextlib import contextmanager

import tenacity
from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError
from google.auth.exceptions import GoogleAuthError

from identity_assets.errors import IdentityError, OvertakenError, SettingError

OVERTAKEN = "identity-assets: another run published first"

_PASSING_REASONS = {"rateLimitExceeded", "jobRateLimitExceeded", "backendError", "internalError"}
_CANCELLED = ("concurrent update", "Could not serialize access")


def _reasons(error: GoogleAPICallError) -> set[str]:
    return {detail.get("reason") for detail in error.errors}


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
        raise SettingError(
            "Found no usable Google credentials. Run `gcloud auth application-default login`, or set "
            f"IDENTITY_GCP_CREDENTIALS to a service account's key in base64. ({error.args[0]})"
        ) from error
    except GoogleAPICallError as error:
        raise _explain(error) from error
    except (GoogleAPIError, OSError) as error:
        raise IdentityError(f"BigQuery did not answer: {error}. Run again.") from error


def _explain(error: GoogleAPICallError) -> IdentityError:
    reasons = _reasons(error)
    cause = str(error.errors[0].get("message", error.message) if error.errors else error.message).rstrip(".")
    if OVERTAKEN in error.message:
        return OvertakenError()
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
