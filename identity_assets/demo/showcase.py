"""A first look at the marts."""

from identity_assets.warehouse.engine import Engine, Row


def best_customers(engine: Engine) -> list[Row]:
    return engine.query(
        f"""SELECT customer_id, device_count, session_count, sessions_before_sign_in, revenue,
          first_touch_channel, converting_channel
        FROM {engine.name("customer_360")} WHERE is_known ORDER BY revenue DESC, customer_id LIMIT 4"""
    )
