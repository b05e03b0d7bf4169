"""A query's vectors."""

from dataclasses import dataclass, field

from PIL.Image import Image

from seecite.core.items import Floats
from seecite.index.embedding.encoders import Encoder, unit_length
from seecite.readers.pixels import cropped

_MARGINS = (0.0, 0.15, 0.27)


@dataclass(frozen=True)
class QueryEncoder:
    """Keeps what it has encoded, so that routing and searching encode a query once."""

    text: Encoder
    pictures: Encoder
    _words: dict[tuple[str, str], Floats] = field(default_factory=dict)
    _photos: dict[int, tuple[Image, Floats]] = field(default_factory=dict)
    """Holding a photo keeps its id unique."""

    def for_text(self, words: str) -> Floats:
        return self._encoded(words, "text", self.text)

    def for_pictures(self, words: str) -> Floats:
        return self._encoded(words, "pictures", self.pictures)

    def of_photo(self, photo: Image) -> Floats:
        """People put their subject in the middle, so the photo is also seen closer up."""
        if id(photo) not in self._photos:
            crops = [cropped(photo, (margin, margin, 1 - margin, 1 - margin)) for margin in _MARGINS]
            self._photos[id(photo)] = photo, unit_length(sum(map(self.pictures.query, crops)))
        return self._photos[id(photo)][1]

    def _encoded(self, words: str, space: str, encoder: Encoder) -> Floats:
        if (space, words) not in self._words:
            self._words[space, words] = encoder.query(words)
        return self._words[space, words]
