from wordsaw.tokenizer.kernel.cuts import plan_chunks as plan_chunks
