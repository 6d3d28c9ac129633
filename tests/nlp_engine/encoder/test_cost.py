import pytest

from nlp_engine.encoder import EncoderSettings, estimate_cpu_seconds


def estimate_epoch_seconds(task, encoder, **counts):
    one, two = (estimate_cpu_seconds(task, EncoderSettings(encoder=encoder, epochs=n), **counts) for n in (1, 2))
    return two - one


def test_estimate_follows_the_encoder_shape_and_assumes_base_size_if_unknown(tmp_path):
    (tmp_path / "config.json").write_text('{"n_layers": 6, "dim": 768, "hidden_dim": 3072}')
    default, distilled, unknown = (
        estimate_epoch_seconds("concepts", encoder, character_count=100_000)
        for encoder in (EncoderSettings().encoder, str(tmp_path), "example/not-cached")
    )
    assert (distilled / default, unknown / default) == pytest.approx((4, 8))


@pytest.mark.parametrize(("task", "count_name"), [("attributes", "span_count"), ("relations", "relation_count")])
def test_estimate_is_proportional_to_the_examples_of_the_task(task, count_name):
    small, large = (
        estimate_epoch_seconds(task, "example/not-cached", character_count=1000, **{count_name: count})
        for count in (100, 300)
    )
    assert large / small == pytest.approx(3)
