"""The kinds of key by which tables tell their followers what changed."""

# Its events or sign-ins changed. The user IDs that they carry are logged with it, so that someone who is no
# longer on the device, or never had one, is still found.
DEVICE = "user_pseudo_id"
VISITOR = "resolved_user_id"
CUSTOMER = "customer_id"

# These say which older events are stale.
OWNER = "owner"  # A device whose anonymous events may have changed hands.
SESSION = "ga_session_id"  # A session whose sign-ins changed.
HANDOVER = "handover"  # A moment at which a device changes hands, or did; then a space, and the device.
