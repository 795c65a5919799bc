/**
 * Converts a dense Granite 4 model from Hugging Face's files to GGUF, with no change to any weight. llama.cpp's own
 * converter would need Python and PyTorch.
 */
import { closeSync, openSync, readFileSync, readSync } from "node:fs"
import { join } from "node:path"
import * as Gguf from "./gguf.ts"

interface Tokenizer {
  readonly model: { readonly vocab: Record<string, number>; readonly merges: ReadonlyArray<[string, string]> }
  readonly added_tokens: ReadonlyArray<{ readonly id: number; readonly content: string; readonly special: boolean }>
}

const TOKEN_TYPES = { normal: 1, control: 3, userDefined: 4 }

const vocabulary = ({ added_tokens, model }: Tokenizer) => {
  const tokens: Array<{ text: string; type: number }> = []
  for (const [text, id] of Object.entries(model.vocab)) tokens[id] = { text, type: TOKEN_TYPES.normal }
  for (const { content, id, special } of added_tokens)
    tokens[id] = { text: content, type: special ? TOKEN_TYPES.control : TOKEN_TYPES.userDefined }
  return {
    "tokenizer.ggml.model": Gguf.string("gpt2"),
    // llama.cpp's name for the pattern by which this tokenizer splits text into words.
    "tokenizer.ggml.pre": Gguf.string("dbrx"),
    "tokenizer.ggml.tokens": Gguf.array(tokens.map(({ text }) => Gguf.string(text))),
    "tokenizer.ggml.token_type": Gguf.array(tokens.map(({ type }) => Gguf.int32(type))),
    "tokenizer.ggml.merges": Gguf.array(model.merges.map((pair) => Gguf.string(pair.join(" "))))
  }
}

/** A safetensors file is the length of a JSON header, the header, and the tensors, which here are all bfloat16. */
const tensorsIn = (descriptor: number) => {
  const bytesAt = (position: number, length: number) => {
    const bytes = Buffer.alloc(length)
    readSync(descriptor, bytes, { position })
    return bytes
  }
  const headerLength = Number(bytesAt(0, 8).readBigUInt64LE())
  const header = JSON.parse(bytesAt(8, headerLength).toString())
  return (name: string, source: string): Gguf.Tensor => {
    const { data_offsets, shape } = header[`model.${source}.weight`]
    const [start, end] = data_offsets
    const read = () => bytesAt(8 + headerLength + start, end - start)
    return { name: `${name}.weight`, shape: shape.toReversed(), type: "BF16", read }
  }
}

/** llama.cpp wants a norm's weights as float32, of which a bfloat16 is the upper half. */
const widened = (tensor: Gguf.Tensor): Gguf.Tensor => ({
  ...tensor,
  type: "F32",
  read: () => new Uint8Array(Uint32Array.from(new Uint16Array(tensor.read().buffer), (upper) => upper << 16).buffer)
})

/** A matrix of `count` rows, each of which is the row of `tensor` that `sourceOf` names. */
const rows = (tensor: Gguf.Tensor, count: number, sourceOf: (row: number) => number): Gguf.Tensor => ({
  ...tensor,
  shape: [tensor.shape[0], count],
  read: () => {
    const bytes = tensor.read()
    const size = bytes.length / tensor.shape[1]
    const row = (index: number) => bytes.subarray(index * size, (index + 1) * size)
    return Buffer.concat(Array.from({ length: count }, (_, index) => row(sourceOf(index))))
  }
})

/** The rotary embedding pairs a head's two halves in Transformers, and its neighbouring rows in llama.cpp. */
const interleaved = (tensor: Gguf.Tensor, headSize: number): Gguf.Tensor =>
  rows(tensor, tensor.shape[1], (row) => {
    const within = row % headSize
    return row - within + (within % 2) * (headSize / 2) + Math.floor(within / 2)
  })

export const convert = (folder: string, file: string): void => {
  const text = (name: string) => readFileSync(join(folder, name), "utf8")
  const config = JSON.parse(text("config.json"))
  const headSize = config.hidden_size / config.num_attention_heads
  const width = config.shared_intermediate_size
  const metadata = {
    "general.architecture": Gguf.string("granite"),
    "granite.block_count": Gguf.uint32(config.num_hidden_layers),
    "granite.context_length": Gguf.uint32(config.max_position_embeddings),
    "granite.embedding_length": Gguf.uint32(config.hidden_size),
    "granite.feed_forward_length": Gguf.uint32(width),
    "granite.attention.head_count": Gguf.uint32(config.num_attention_heads),
    "granite.attention.head_count_kv": Gguf.uint32(config.num_key_value_heads),
    "granite.attention.layer_norm_rms_epsilon": Gguf.float32(config.rms_norm_eps),
    "granite.attention.scale": Gguf.float32(config.attention_multiplier),
    "granite.rope.dimension_count": Gguf.uint32(headSize),
    "granite.rope.freq_base": Gguf.float32(config.rope_theta),
    "granite.embedding_scale": Gguf.float32(config.embedding_multiplier),
    "granite.residual_scale": Gguf.float32(config.residual_multiplier),
    "granite.logit_scale": Gguf.float32(config.logits_scaling),
    ...vocabulary(JSON.parse(text("tokenizer.json"))),
    "tokenizer.ggml.bos_token_id": Gguf.uint32(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": Gguf.uint32(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": Gguf.boolean(false),
    "tokenizer.chat_template": Gguf.string(text("chat_template.jinja"))
  }

  const descriptor = openSync(join(folder, "model.safetensors"), "r")
  try {
    const tensor = tensorsIn(descriptor)
    const layer = (index: number) => {
      const part = (name: string, source: string) => tensor(`blk.${index}.${name}`, `layers.${index}.${source}`)
      return [
        widened(part("attn_norm", "input_layernorm")),
        interleaved(part("attn_q", "self_attn.q_proj"), headSize),
        interleaved(part("attn_k", "self_attn.k_proj"), headSize),
        part("attn_v", "self_attn.v_proj"),
        part("attn_output", "self_attn.o_proj"),
        widened(part("ffn_norm", "post_attention_layernorm")),
        // Granite keeps these two matrices as one.
        rows(part("ffn_gate", "shared_mlp.input_linear"), width, (row) => row),
        rows(part("ffn_up", "shared_mlp.input_linear"), width, (row) => width + row),
        part("ffn_down", "shared_mlp.output_linear")
      ]
    }
    Gguf.write(file, metadata, [
      tensor("token_embd", "embed_tokens"),
      ...Array.from({ length: config.num_hidden_layers }, (_, index) => layer(index)).flat(),
      widened(tensor("output_norm", "norm"))
    ])
  } finally {
    closeSync(descriptor)
  }
}
