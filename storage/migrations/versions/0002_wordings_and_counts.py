"""Format 2: an approved answer's wordings, a question being answered, and erased turns' counts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for name in ("wordings", "follows", "covers", "excludes"):
        op.add_column("approval", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("session", sa.Column("asking", sa.String(), nullable=False, server_default=""))
    op.add_column("session", sa.Column("asking_since", sa.Float(), nullable=True))
    op.create_table(
        "erased_turn",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("latency_ms", sa.Float(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_erased_turn_created_at", "erased_turn", ["created_at"])
    op.create_table(
        "erased_vote",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("channel", sa.String(), nullable=False),
        sa.Column("helpful", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
