"""What has been sent to vector services."""

from yoriai.ledger.table import Table

# These rows belong to the store, under the tenant "". They must outlive an erased tenant,
# because they are the only record of what is left to delete from a service.
PARTITIONS = Table(
    "partitions",
    {
        "subject": "text",  # the tenant whose vectors these are
        "service": "text",
        "epoch": "int",
        "space": "int",
        "dimensions": "int",
        "sent": "int",  # the service has every change up to this point in the feed
        "sent_at": "int",
    },
    key=("subject", "service", "epoch", "space"),
    narrow=True,
    disposable=True,
    exported=False,
)
