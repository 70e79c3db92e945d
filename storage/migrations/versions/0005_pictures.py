"""Format 5: copies of the pictures that pages show."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "picture",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.Column("text", sa.String(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "revision_picture",
        sa.Column("revision_id", sa.String(), nullable=False),
        sa.Column("picture_id", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("revision_id", "picture_id"),
    )
    op.create_index("ix_revision_picture_picture_id", "revision_picture", ["picture_id"])
