"""Writes a tiny random GPT-2 beside this file, and what transformers computes with it.

Needs torch and transformers.
"""

import json
import tempfile
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, GPT2Tokenizer

HERE = Path(__file__).parent
END = "<|endoftext|>"
PROMPT = "the cat's hat"
TEXTS = [
    PROMPT,
    "they'll say we've  won't I'M 'd ''s he 's",
    "a  b   c    \n\n\n d\t\te \n f\u00a0\u00a0g\r\n  ",
    "x12 34x ½² 1.5e-3 ## #version",
    "if (a[i]==b){\n    return -1;\n}",
    "café naïve e\u0301 Ωμέγα 日本語 🦀🦀 👩\u200d🔬",
    "aaaaa aaa \x00\x1b\x7f\u00ad",
    f"one {END} two{END}{END}",
    " ",
    "हिन्दी भाषा مَرْحَبًا น้ำที่ שָׁלוֹם aⓐb",
]


def make_tokenizer() -> GPT2Tokenizer:
    """Learns merges that ignore the ends of words, so that a wrong split gives wrong tokens."""
    trainer = ByteLevelBPETokenizer()
    trainer.pre_tokenizer.use_regex = False
    texts = [text.replace(END, "") for text in TEXTS]
    trainer.train_from_iterator(texts, vocab_size=400, min_frequency=1, show_progress=False)
    with tempfile.TemporaryDirectory() as folder:
        vocabulary, merges = map(Path, trainer.save_model(folder))
        tokens = json.loads(vocabulary.read_bytes())
        vocabulary.write_text(json.dumps(tokens | {END: len(tokens)}))
        (HERE / "merges.txt").write_bytes(merges.read_bytes())
        return GPT2Tokenizer.from_pretrained(folder)


def make_model(size: int) -> GPT2LMHeadModel:
    """Every weight is random, the norms' and the biases too. The file holds them as float16."""
    sizes = {"n_positions": 32, "n_embd": 128, "n_head": 2, "n_inner": 16, "n_layer": 2}
    config = GPT2Config(vocab_size=size, bos_token_id=size - 1, eos_token_id=size - 1, **sizes)
    model = GPT2LMHeadModel(config)
    for name, parameter in model.named_parameters():
        is_gain = "ln_" in name and name.endswith("weight")
        torch.nn.init.normal_(parameter, mean=float(is_gain), std=0.15)
    with tempfile.TemporaryDirectory() as folder:
        model.half().save_pretrained(folder)
        (HERE / "model.safetensors").write_bytes(Path(folder, "model.safetensors").read_bytes())
    return model.float().eval()


def main() -> None:
    torch.manual_seed(0)
    tokenizer = make_tokenizer()
    model = make_model(len(tokenizer))
    prompt = torch.tensor([tokenizer.encode(PROMPT)])
    text = model.generate(prompt, do_sample=False, max_length=32)
    expected = {"prompt": prompt[0], "greedy": text[0], "logits": model(text).logits[0, -1]}
    for i, sample in enumerate(TEXTS):
        expected[f"text.{i}"] = torch.tensor(list(sample.encode()), dtype=torch.uint8)
        expected[f"tokens.{i}"] = torch.tensor(tokenizer.encode(sample))
    save_file({name: x.clone() for name, x in expected.items()}, HERE / "expected.safetensors")


if __name__ == "__main__":
    main()
