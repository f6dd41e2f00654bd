/* Fixed-size keys for hash maps. A long key becomes its 128-bit SipHash-1-3 under a secret of this run: nothing ever
 * lists these keys, and a traced process cannot aim for a collision. */
#include "runtime.h"

struct digest {
	u64 v[4];
	u64 next, end;
};

INLINE u64 rotate(u64 word, int bits)
{
	return word << bits | word >> (64 - bits);
}

INLINE void digest_mix(struct digest *digest, u64 word)
{
	u64 v0 = digest->v[0], v1 = digest->v[1], v2 = digest->v[2], v3 = digest->v[3] ^ word;

	v0 += v1;
	v2 += v3;
	v1 = rotate(v1, 13) ^ v0;
	v3 = rotate(v3, 16) ^ v2;
	v0 = rotate(v0, 32) + v3;
	v2 += v1;
	digest->v[1] = rotate(v1, 17) ^ v2;
	digest->v[3] = rotate(v3, 21) ^ v0;
	digest->v[2] = rotate(v2, 32);
	digest->v[0] = v0 ^ word;
}

FUNCTION digest_round(struct digest *digest, u64 word)
{
	if (digest)
		digest_mix(digest, word);
	return 0;
}

INLINE bool digest_word(struct digest *digest)
{
	digest_mix(digest, word_at(digest->next));
	digest->next += 8;
	return digest->next >= digest->end;
}
DEFINE_LOOP(digest_word, struct digest, 8)

INLINE u64 digest_squeeze(struct digest *digest)
{
	for (int i = 0; i < 3; i++)
		digest_round(digest, 0);
	return digest->v[0] ^ digest->v[1] ^ digest->v[2] ^ digest->v[3];
}

FUNCTION key_digest(u64 to, u64 key, u64 size)
{
	u64 *words = at(to);
	const u64 *secret = control()->digest_key;
	struct digest digest = {
		.v = {secret[0] ^ 0x736f6d6570736575, secret[1] ^ 0x646f72616e646f6d ^ 0xee, secret[0] ^ 0x6c7967656e657261,
	          secret[1] ^ 0x7465646279746573},
		.next = key,
		.end = key + size,
	};

	digest_word_loop(&digest, (linked(ABI_KEY_SIZE) + ABI_ENTITY_NAME_SIZE) / 8);
	digest_round(&digest, size << 56);
	digest.v[2] ^= 0xee;
	words[0] = digest_squeeze(&digest);
	digest.v[1] ^= 0xdd;
	words[1] = digest_squeeze(&digest);
	words[2] = size;
	return true;
}

/* Writes ABI_KEY_WORDS words for a key of whole words. Returns whether they are a digest. */
FUNCTION key_shorten(u64 to, u64 key, u64 size)
{
	if (size > ABI_KEY_WORDS * sizeof(u64))
		return key_digest(to, key, size);

	u64 *words = at(to);
	const u64 *from = at(key);

#pragma unroll
	for (u64 i = 0; i < ABI_KEY_WORDS; i++)
		words[i] = i * 8 < size ? from[i] : 0;
	return false;
}

EXPORTS(keys, HOT(key_shorten))
