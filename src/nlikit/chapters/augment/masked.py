"""Word substitution by a masked language model."""

from functools import cached_property

import torch

from nlikit.chapters.augment.sentences import Sentence, random_for
from nlikit.errors import InputError
from nlikit.models.load import load_generator
from nlikit.models.tokenizer import require_embeddings


class Filler:
    def __init__(self, name: str, share: float = 0.3, top: int = 100, fingerprint: str | None = None) -> None:
        self.model, self.tokenizer = load_generator(name, "AutoModelForMaskedLM", fingerprint)
        if self.tokenizer.mask_token is None:
            raise InputError(f"{name} has no mask token, so it cannot propose words.")
        self.share, self.top = share, top

    @torch.no_grad()
    def rewrite(self, sentences: list[Sentence], seed: int) -> list[str]:
        """A `share` of each sentence's content words, each replaced by one of the model's `top` words."""
        randoms = [random_for(sentence.text, seed) for sentence in sentences]
        chosen = []
        for sentence, random in zip(sentences, randoms, strict=True):
            places = sentence.content_words()
            chosen.append(sorted(random.sample(places, max(round(self.share * len(places)), bool(places)))))
        masked = [
            sentence.replaced(dict.fromkeys(places, self.tokenizer.mask_token), match_case=False)
            for sentence, places in zip(sentences, chosen, strict=True)
        ]
        batch = self.tokenizer(masked, padding=True, truncation=True, return_tensors="pt").to(
            self.model.device
        )
        require_embeddings(batch["input_ids"].tolist(), self.tokenizer, self.model.config)
        outputs = zip(
            self.model(**batch).logits, batch["input_ids"] == self.tokenizer.mask_token_id, strict=True
        )

        rewritten = []
        for sentence, random, places, (logits, is_mask) in zip(
            sentences, randoms, chosen, outputs, strict=True
        ):
            new = {}
            # The counts differ if the text spells out a mask token, or was cut. It then stays as it is.
            for place, scores in (
                zip(places, logits[is_mask], strict=True) if is_mask.sum() == len(places) else ()
            ):
                if candidates := [
                    word for word in self._best(scores, sentence.words[place]) if sentence.fits(place, word)
                ]:
                    new[place] = random.choice(sorted(candidates))
            rewritten.append(sentence.replaced(new))
        return rewritten

    def _best(self, scores: torch.Tensor, original: str) -> list[str]:
        ids, words = self._whole_words
        # A cased vocabulary may hold a word in up to three forms.
        ranked = scores[ids].topk(min(3 * self.top + 3, len(ids))).indices.tolist()
        return [word for word in dict.fromkeys(words[rank] for rank in ranked) if word != original.lower()][
            : self.top
        ]

    @cached_property
    def _whole_words(self) -> tuple[torch.Tensor, list[str]]:
        """The tokens that the tokeniser itself writes for a word after a space."""
        known = min(len(self.tokenizer), self.model.config.get_text_config().vocab_size)
        tokens = sorted(set(range(known)) - set(self.tokenizer.all_special_ids))
        texts = [text.strip() for text in self.tokenizer.batch_decode([[token] for token in tokens])]
        again = self.tokenizer([f" {text}" for text in texts], add_special_tokens=False)["input_ids"]
        whole = {
            token: text.lower()
            for token, text, pieces in zip(tokens, texts, again, strict=True)
            if pieces == [token] and text.isalpha() and len(text) > 1
        }
        return torch.tensor(list(whole), dtype=torch.long), list(whole.values())
