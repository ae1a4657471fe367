"""Our embeddings against those of the libraries' own calls, made one row at a time."""

import json
import re

import numpy as np
import pytest
from PIL import Image

import pairlens as pl

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
sentence_transformers = pytest.importorskip("sentence_transformers")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["My card was stolen.", "Rain", "Somebody took my bank card on the train today."]
PIXELS = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for number, image in enumerate(PIXELS):
        Image.fromarray(image).save(folder / f"{number}.png")
    return folder


def assert_embeds(inputs, expected, **options):
    """Twice over, to the bit, and at two batch sizes. `expected` has "m" and one layer."""
    (layer,) = (int(name.removeprefix("m-layer")) for name in expected.keys() - {"m"})
    runs = [
        pl.embed(inputs, "m", layers=[layer], batch_size=size, threads=1, **options)
        for size in (3, 3, 1)
    ]
    np.testing.assert_equal(runs[0], runs[1])
    for found in runs[1:]:
        for name, rows in expected.items():
            np.testing.assert_allclose(found[name], np.stack(rows), rtol=1e-4, atol=1e-4)


def test_a_pretrained_text_model_its_layers_and_its_recipe(tmp_path):
    try:
        reference = sentence_transformers.SentenceTransformer(MINILM, device="cpu")
    except OSError as error:
        pytest.skip(f"{MINILM} cannot be downloaded: {error}")
    settings = torch.get_num_threads(), transformers.logging.get_verbosity()
    found = pl.embed(TEXTS, MINILM, layers="all", prompt="query: ", out="o", threads=1)
    assert settings == (torch.get_num_threads(), transformers.logging.get_verbosity())
    assert len(found) == 8
    final = found[MINILM]
    assert final[0] @ final[2] > final[0] @ final[1] + 0.3
    for row, text in enumerate(f"query: {text}" for text in TEXTS):
        np.testing.assert_allclose(final[row], reference.encode(text), atol=1e-5)
        tokens = reference.tokenizer(text, return_tensors="pt")
        hidden = reference[0].auto_model(**tokens, output_hidden_states=True).hidden_states[2]
        np.testing.assert_allclose(found[f"{MINILM}-layer2"][row], hidden[0].mean(0), atol=1e-5)
    recipe = json.loads((tmp_path / "o/pairlens.json").read_text())["files"]["all-MiniLM-L6-v2.npy"]
    assert (recipe["pooling"], recipe["prompt"]) == ("mean, normalize", "query: ")
    assert re.fullmatch("[0-9a-f]{40}", recipe["revision"])


@pytest.mark.parametrize(("prompt", "prefix"), [(None, "own "), ("", ""), ("Rain ", "Rain ")])
@pytest.mark.parametrize("saved_as", ["GPT2Model", "LlamaForCausalLM"])
def test_a_model_that_pads_on_the_left_with_each_kind_of_prompt(saved_as, prompt, prefix):
    from tokenizers import Tokenizer, models, pre_tokenizers

    words = sorted({"own", "<end>", *" ".join(TEXTS).split()})
    splitter = Tokenizer(models.WordLevel({word: i for i, word in enumerate(words)}, "<end>"))
    splitter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=splitter,
        pad_token="<end>",
        padding_side="left",
        model_input_names=["input_ids", "attention_mask"],
    )
    kind = getattr(transformers, saved_as)
    model = kind(kind.config_class(**SIZES, vocab_size=20, bos_token_id=0, eos_token_id=0)).eval()
    for part in model, tokenizer:
        part.save_pretrained("plain")
    own = {"prompts": {"query": "own "}, "default_prompt_name": "query"}
    reference = sentence_transformers.SentenceTransformer("plain", device="cpu", **own)
    reference.save("m", create_model_card=False)

    tokens = [tokenizer(prefix + text, return_tensors="pt") for text in TEXTS]
    expected = {
        "m": [reference.encode(prefix + text, prompt="") for text in TEXTS],
        "m-layer1": [
            model(**t, output_hidden_states=True).hidden_states[1][0].mean(0) for t in tokens
        ],
    }
    assert_embeds(TEXTS, expected, prompt=prompt)


WORDS = [f"w{number}" for number in range(30)]


def save_bert(lacking="pooler"):
    from tokenizers import Tokenizer, models, pre_tokenizers

    splitter = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, WORDS[0]))
    splitter.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    options = {"tokenizer_object": splitter, "pad_token": WORDS[0], "model_max_length": 8}
    transformers.PreTrainedTokenizerFast(**options).save_pretrained("m")
    model = transformers.BertModel(transformers.BertConfig(**SIZES, vocab_size=30))
    kept = {k: v for k, v in model.state_dict().items() if lacking not in k}
    model.save_pretrained("m", state_dict=kept)


@pytest.mark.parametrize("part", ["layer.1.", "0.output.LayerNorm.bias"])
def test_a_text_checkpoint_that_lacks_weights_is_refused(part):
    save_bert(part)
    with pytest.raises(ValueError, match="lacks weights of a BertModel"):
        pl.embed(TEXTS, "m")


def test_long_texts_that_share_a_start_are_no_copies():
    save_bert()
    start, other = " ".join(WORDS[1:9] * 9), " ".join(WORDS[9:])
    texts = [f"{start} {end}" for end in ("w10", "w11", "w10 w12 " * 9)]
    with pytest.warns(UserWarning, match="only the start of 2 long texts"):
        pl.embed([texts[0], other], "m", out="o")
    grown, fresh = (
        pl.embed([*texts, other][:n], "m", out=out)["m"] for n, out in ((4, "o"), (3, None))
    )
    np.testing.assert_allclose(grown[:3], fresh, atol=1e-5)
    assert pl.duplicates(grown).groups == []
    assert min(np.linalg.norm(grown[a] - grown[a - 1]) for a in range(3)) > 0.1
    reference = sentence_transformers.SentenceTransformer("m", device="cpu")
    np.testing.assert_allclose(grown[3], reference.encode(other), atol=1e-5)


SIZES = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
VIT = {**SIZES, "image_size": 32, "patch_size": 8}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}
PAIRED = {"text_config": SIZES | {"vocab_size": 9}, "vision_config": VIT}
SWIN = {"image_size": 32, "embed_dim": 8, "depths": [1, 1], "num_heads": [2, 2], "window_size": 2}


def read_by_the_classifier(model, pixels):
    read = []
    hook = model.classifier.register_forward_pre_hook(lambda _, inputs: read.extend(inputs))
    model(pixels)
    hook.remove()
    return read[0]


def image_features(model, pixels):
    features = model.get_image_features(pixel_values=pixels)
    return getattr(features, "pooler_output", features)


def pooled(model, pixels):
    return model(pixels).pooler_output


def class_token_with_nothing_hidden(model, pixels):
    model.config.mask_ratio = 0.0
    return model.base_model(pixels).last_hidden_state[:, 0]


# By the class that saved the checkpoint: its config, and its own way to an image's embedding.
FAMILIES = {
    "ViTForImageClassification": (VIT, read_by_the_classifier),
    "ViTModel": (VIT, lambda model, pixels: model(pixels).last_hidden_state[:, 0]),
    "ViTMAEModel": (VIT, class_token_with_nothing_hidden),
    "Dinov2Model": (VIT, pooled),
    "BeitForImageClassification": (VIT, read_by_the_classifier),
    "Data2VecVisionForImageClassification": (VIT, read_by_the_classifier),
    "ConvNextForImageClassification": (STAGES | {"num_stages": 2}, read_by_the_classifier),
    "ResNetForImageClassification": (STAGES | {"embedding_size": 8}, read_by_the_classifier),
    "SwinForImageClassification": (SWIN, read_by_the_classifier),
    "SegformerForImageClassification": (
        STAGES | {"num_encoder_blocks": 2},
        read_by_the_classifier,
    ),
    "CLIPModel": (PAIRED | {"projection_dim": 4}, image_features),
    "CLIPVisionModel": (VIT, pooled),
    "CLIPVisionModelWithProjection": (
        VIT | {"projection_dim": 4},
        lambda model, pixels: model(pixels).image_embeds,
    ),
    "SiglipModel": (PAIRED, image_features),
    "SiglipVisionModel": (VIT, pooled),
}


def save(model):
    for weights in model.parameters():  # Or each layer norm would be the identity.
        weights += 0.2 * torch.randn_like(weights)
    model.eval().save_pretrained("m")
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained("m")
    return model


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_of_image_model_is_pooled_its_own_way(family, images):
    kind, (config, embedding_of) = getattr(transformers, family), FAMILIES[family]
    model = save(kind(kind.config_class(**config)))
    expected = {"m": [], "m-layer1": []}
    for pixels in torch.tensor(PIXELS).permute(0, 3, 1, 2)[:, None] / 127.5 - 1:
        expected["m"].append(embedding_of(model, pixels).flatten())
        tower = getattr(model, "vision_model", model)
        hidden = tower(pixels, output_hidden_states=True).hidden_states[1][0]
        expected["m-layer1"].append(hidden.mean((1, 2) if hidden.ndim == 3 else 0))
    assert_embeds(images, expected)


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [
        ("swin_tiny_patch4_window7_224", {"embed_dim": 8, "depths": (1, 1), "num_heads": (2, 2)}),
        ("vit_tiny_patch16_224", {"embed_dim": 12, "depth": 2, "global_pool": "avg"}),
        ("convnext_atto", {"dims": (8, 8, 16, 16), "depths": (1, 1, 1, 1)}),
    ],
)
def test_a_timm_model_is_pooled_as_timm_pools_it(architecture, sizes, images):
    timm = pytest.importorskip("timm")
    model = timm.create_model(architecture, num_classes=0, **sizes).eval()
    timm.models._hub.save_for_hf(model, "m", model_args=sizes, safe_serialization=True)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    inputs = [prepare(Image.fromarray(image))[None] for image in PIXELS]
    expected = {
        "m": [model(pixels)[0] for pixels in inputs],
        "m-layer1": [model.forward_intermediates(x)[1][1][0].mean((1, 2)) for x in inputs],
    }
    assert_embeds(images, expected)


def test_images_of_several_shapes_are_not_padded_to_one(tmp_path):
    model = save(transformers.ResNetModel(transformers.ResNetConfig(**STAGES, embedding_size=8)))
    transformers.ViTImageProcessor(do_resize=False).save_pretrained("m")
    crops = [PIXELS[0], PIXELS[1, :20], PIXELS[2]]
    (tmp_path / "crops").mkdir()
    for number, crop in enumerate(crops):
        Image.fromarray(crop).save(f"crops/{number}.png")
    for row, crop in zip(pl.embed("crops", "m", threads=1)["m"], crops, strict=True):
        pixels = torch.tensor(crop).permute(2, 0, 1)[None] / 127.5 - 1
        np.testing.assert_allclose(row, pooled(model, pixels).flatten(), rtol=1e-4, atol=1e-4)


def test_a_detector_is_refused(images):
    backbone = transformers.ResNetConfig(**STAGES)
    no_timm = {"use_timm_backbone": False, "use_pretrained_backbone": False, "backbone": None}
    transformers.DetrConfig(backbone_config=backbone, **no_timm).save_pretrained("m")
    with pytest.raises(ValueError, match="m: a detr model has no pooled embedding"):
        pl.embed(images, "m")


def test_a_checkpoint_that_lacks_weights_is_refused(images):
    save(transformers.ViTModel(transformers.ViTConfig(**VIT)))
    transformers.ViTConfig(**VIT | {"num_hidden_layers": 3}).save_pretrained("m")
    with pytest.raises(ValueError, match="lacks weights of a ViTModel, which would be random"):
        pl.embed(images, "m")


def test_a_model_whose_pooling_is_not_known_is_refused(images, monkeypatch):
    save(transformers.SegformerModel(transformers.SegformerConfig(**STAGES, num_encoder_blocks=2)))
    monkeypatch.setattr("pairlens._embed.image_model._AVERAGED", set())
    with pytest.raises(ValueError, match="a segformer model has no pooled embedding"):
        pl.embed(images, "m")


def test_a_model_that_draws_at_random_is_refused(images, monkeypatch):
    save(transformers.ViTModel(transformers.ViTConfig(**VIT, hidden_dropout_prob=0.5)))
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda _, x: torch.nn.functional.dropout(x))
    with pytest.raises(ValueError, match="gives one image another row each time"):
        pl.embed(images, "m")
