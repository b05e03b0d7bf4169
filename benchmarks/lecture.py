"""Index a generated 30-minute lecture, beside Whisper alone, and ask for a fact from minute 28. Needs piper-tts.

python benchmarks/lecture.py WORK
"""

import random
import shutil
import sys
from pathlib import Path

import av
import numpy as np
from huggingface_hub import hf_hub_download
from measure import cost_of, cost_of_seecite
from PIL import Image, ImageDraw, ImageFont
from piper import PiperVoice

from seecite import Library

SLIDES, SECONDS, FPS, RATE = 60, 30, 10, 16_000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
FACT, FACT_SLIDE = "The old lighthouse was painted green by the fishermen.", 56
SUBJECTS = ["The harbour", "Our city", "The railway", "This company", "The library", "Every school", "The museum"]
VERBS = ["needs", "has ordered", "will replace", "is testing", "has sold", "keeps", "wants to borrow"]
THINGS = ["new computers", "wooden chairs", "electric buses", "solar panels", "water pumps", "large maps"]
TIMES = ["this winter", "before the holidays", "at a lower price", "for the coming year", "with public money"]

# Transformers' own long-form transcription, and then seecite's batched one.
PLAIN_WHISPER = """
import sys, numpy, transformers
from seecite.runtime.downloads import model_folder
folder = model_folder("openai/whisper-base")
model = transformers.WhisperForConditionalGeneration.from_pretrained(folder)
features = transformers.AutoProcessor.from_pretrained(folder)(
    numpy.load(sys.argv[1]), sampling_rate=16000, truncation=False, return_attention_mask=True, return_tensors="pt")
model.generate(**features, return_timestamps=True, language="en")
"""
OWN_WHISPER = """
import sys, pathlib
from seecite.readers.media.speech import Options, transcribe
list(transcribe(pathlib.Path(sys.argv[1]), Options()))
"""


def spoken(speaker: PiperVoice, sentence: str) -> np.ndarray:
    (said,) = speaker.synthesize(sentence)
    frame = av.AudioFrame.from_ndarray(said.audio_float_array[None], "fltp", "mono")
    frame.sample_rate = said.sample_rate
    return np.concatenate([part.to_ndarray()[0] for part in av.AudioResampler("flt", "mono", RATE).resample(frame)])


def write_lecture(video: Path, sound_file: Path) -> None:
    """Five sentences to a slide, six seconds apart. The fact is only spoken, as the third of its slide."""
    chance, sound = random.Random(0), np.zeros(SLIDES * SECONDS * RATE, np.float32)
    speaker = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", VOICE + ending) for ending in ("", ".json")))
    with av.open(video, "w") as container:
        pictures = container.add_stream("libx264", FPS, {"preset": "ultrafast"}, width=1280, height=720)
        voice = container.add_stream("mp3", RATE, layout="mono")
        for slide in range(SLIDES):
            lines = [" ".join(map(chance.choice, (SUBJECTS, VERBS, THINGS, TIMES))) + "." for _ in range(5)]
            picture = Image.new("RGB", (1280, 720), "white")
            text = "\n".join([f"Part {slide + 1}", *lines[:2], lines[4]])
            ImageDraw.Draw(picture).text((70, 80), text, "black", ImageFont.load_default(36), spacing=60)
            frame = av.VideoFrame.from_image(picture).reformat(format="yuv420p")
            for number in range(SECONDS * FPS):
                frame.pts = slide * SECONDS * FPS + number
                container.mux(pictures.encode(frame))
            for number, line in enumerate(lines):
                samples = spoken(speaker, FACT if (slide, number) == (FACT_SLIDE, 2) else line)
                start = (slide * SECONDS + 6 * number) * RATE
                sound[start : start + len(samples)] = samples
            piece = av.AudioFrame.from_ndarray(
                sound[None, slide * SECONDS * RATE :][:, : SECONDS * RATE], "fltp", "mono"
            )
            piece.sample_rate, piece.pts = RATE, slide * SECONDS * RATE
            container.mux(voice.encode(piece))
        container.mux([*pictures.encode(), *voice.encode()])
    np.save(sound_file, sound)


work = Path(sys.argv[1])
video, sound_file, library = work / "lecture.mp4", work / "sound.npy", work / "library"
if not sound_file.exists():
    work.mkdir(parents=True, exist_ok=True)
    write_lecture(video, sound_file)
shutil.rmtree(library, ignore_errors=True)
print("seecite index:", cost_of_seecite("index", video, "--library", library), flush=True)
print("Whisper alone, as seecite runs it:", cost_of(sys.executable, "-c", OWN_WHISPER, video), flush=True)
print("Whisper alone, as Transformers runs it:", cost_of(sys.executable, "-c", PLAIN_WHISPER, sound_file), flush=True)
answer = Library(library).ask("What colour was the old lighthouse painted?")
cited = [(citation.source.start, citation.source.end) for citation in answer.citations]
best = answer.trace.searches[0].hits[0]
print(f"Said at {FACT_SLIDE * SECONDS + 12} s. Best hit at {best.source.start} s: {best.text!r}")
print(f"Answer: {answer.text!r}, cited at {cited}")
