"""Fetches a small instruct model, and writes it as GGUF for llama.cpp: fetch_model.py OUTPUT"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def fetch(name: str) -> bytes:
    return Path(hf_hub_download(MODEL, name)).read_bytes()


config = json.loads(fetch("config.json"))
tokenizer = json.loads(fetch("tokenizer.json"))
writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_block_count(config["num_hidden_layers"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(config["num_attention_heads"])
writer.add_head_count_kv(config["num_key_value_heads"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_freq_base(config["rope_theta"])

vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
special = {token["content"] for token in tokenizer["added_tokens"]}
kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.NORMAL}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(vocabulary)
writer.add_token_types([kinds[token in special] for token in vocabulary])
writer.add_token_merges(tokenizer["model"]["merges"])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(json.loads(fetch("tokenizer_config.json"))["chat_template"])

# safetensors: the size of a JSON index, the index, and here bfloat16, the top half of a float.
stored = fetch("model.safetensors")
start = 8 + int.from_bytes(stored[:8], "little")
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
for name, entry in json.loads(stored[8:start]).items():
    if "shape" not in entry:
        continue
    first, end = (start + offset for offset in entry["data_offsets"])
    halves = np.frombuffer(stored[first:end], np.uint16).reshape(entry["shape"])
    weights = (halves.astype(np.uint32) << 16).view(np.float32)
    # llama.cpp rotates neighbours, where the original rotates the two halves of a head.
    if count := heads.get(name.split(".")[-2]):
        weights = weights.reshape(count, 2, -1, halves.shape[1]).swapaxes(1, 2)
    kind = gguf.GGMLQuantizationType.Q8_0 if halves.ndim == 2 else gguf.GGMLQuantizationType.F32
    packed = gguf.quantize(weights.reshape(halves.shape), kind)
    writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), packed, raw_dtype=kind)
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
