"""Texts, images, sounds and videos: the built-in features' speed, the encoders' agreement, and some test risks.

usage: inputs.py DATA [speed|agreement|encoders|fashion|motion]...

DATA is the folder of public data sets. Beyond what scripts/benchmark installs, `agreement` needs sentence-transformers
and torchvision; `fashion` needs Debian's dataset-fashion-mnist; `motion` needs ffmpeg.
"""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from PIL import Image

from minrisk import _core

MINILM, DINOV2, WHISPER = "sentence-transformers/all-MiniLM-L6-v2", "facebook/dinov2-small", "openai/whisper-tiny"
MOTIONS = {
    "left": "z=1.3:x='(iw-iw/zoom)*(1-on/50)':y='(ih-ih/zoom)/2'",
    "right": "z=1.3:x='(iw-iw/zoom)*on/50':y='(ih-ih/zoom)/2'",
    "in": "z='1+0.3*on/50':x='(iw-iw/zoom)/2':y='(ih-ih/zoom)/2'",
    "out": "z='1.3-0.3*on/50':x='(iw-iw/zoom)/2':y='(ih-ih/zoom)/2'",
}


def items(data: Path) -> tuple[list[str], list[str], list[str]]:
    """Texts, and the paths of images and of sounds."""
    texts = [line.split("\t", 1)[1] for line in (data / "text/SMSSpamCollection").read_text().splitlines()]
    return texts, *(sorted(map(str, (data / folder).glob("*/*"))) for folder in ("images/trashnet", "audio/fsdd"))


def best(job: Callable[[], object]) -> float:
    """The shortest of five runs, in seconds."""

    def once() -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(once() for _ in range(5))


def speed(data: Path, scratch: Path) -> None:
    """Each side starts from the same texts or files, and makes the same n-grams, cells or frames."""
    import librosa
    from joblib import Parallel, delayed
    from skimage.feature import hog
    from sklearn.feature_extraction.text import TfidfVectorizer

    def tf_idf(texts: list[str]) -> None:
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts)
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True).fit_transform(texts)

    def gradients(paths: list[str], side: int) -> None:
        for path in paths:
            grey = np.asarray(Image.open(path).convert("L").resize((side, side), Image.Resampling.BILINEAR))
            hog(grey, orientations=9, pixels_per_cell=(side // 7, side // 7), cells_per_block=(3, 3))

    def cepstra(paths: list[str]) -> None:
        for path in paths:
            y, rate = librosa.load(path, sr=None)
            librosa.feature.mfcc(y=y, sr=rate, n_mfcc=16, n_mels=48, n_fft=rate // 40, hop_length=rate // 100)

    texts, photos, words = items(data)
    small = [str(scratch / f"{at}.png") for at in range(len(photos))]
    for photo, path in zip(photos, small, strict=True):
        Image.open(photo).convert("L").resize((28, 28)).save(path)
    races = [
        ("TfidfVectorizer", texts, tf_idf),
        ("HOG, photos", photos, lambda paths: gradients(paths, 96)),
        ("HOG, 28 by 28", small, lambda paths: gradients(paths, 28)),
        ("MFCC", words, cepstra),
    ]
    cores = os.cpu_count() or 1
    with Parallel(cores) as pool:
        for name, given, peer in races:
            ours, alone = best(lambda given=given: _core.features(given, [])), best(lambda g=given, p=peer: p(g))
            line = f"{name}: {len(given)} in {ours:.3f} s, {alone / ours:.1f}x the peer"
            if peer is not tf_idf:
                shared = best(lambda g=given, p=peer: pool(delayed(p)(g[at::cores]) for at in range(cores)))
                line += f", {shared / ours:.1f}x the peer in {cores} processes"
            print(line, flush=True)


def agreement(data: Path, scratch: Path) -> None:
    """The lowest cosine between an encoder's output and its reference implementation's."""
    import librosa
    import soundfile
    import torch
    import transformers as hub
    from sentence_transformers import SentenceTransformer

    def compare(name: str, given: list[str], encoder: str, theirs: Iterable[np.ndarray]) -> None:
        width, values = _core.features(given, [encoder])
        pairs = zip(values.reshape(-1, width), theirs, strict=True)
        cosines = [a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in pairs]
        print(f"{name}: lowest cosine {min(cosines):.6f} of {len(cosines)}", flush=True)

    def seen(path: str) -> np.ndarray:
        tokens = dino(**prepare(Image.open(path), return_tensors="pt")).last_hidden_state[0]
        return torch.cat([tokens[0], tokens[1:].mean(0)]).numpy()

    def heard(path: str) -> np.ndarray:
        y = librosa.load(path, sr=16_000)[0]
        tokens = whisper(listen(y, sampling_rate=16_000, return_tensors="pt").input_features).last_hidden_state[0]
        # The tokens whose frames reach the sound.
        return tokens[: -(-(len(y) + 200) // 320)].mean(0).numpy()

    torch.set_grad_enabled(False)
    texts, photos, words = items(data)
    texts = [*texts[::20], " ".join(texts[:100]), "Größe ändern 東京 привет 🙂"]
    compare("MiniLM", texts, MINILM, SentenceTransformer(MINILM).encode(texts))
    dino, prepare = hub.AutoModel.from_pretrained(DINOV2), hub.AutoImageProcessor.from_pretrained(DINOV2)
    compare("DINOv2", photos[::20], DINOV2, map(seen, photos[::20]))
    whisper, listen = hub.AutoModel.from_pretrained(WHISPER).encoder, hub.AutoFeatureExtractor.from_pretrained(WHISPER)
    for rate in 16_000, 8000, 44_100:
        paths = [str(scratch / f"{rate}-{at}.wav") for at in range(len(words[::45]))]
        for word, path in zip(words[::45], paths, strict=True):
            soundfile.write(path, librosa.load(word, sr=rate)[0], rate)
        compare(f"Whisper at {rate} Hz", paths, WHISPER, map(heard, paths))


def fit(name: str, train: Path, test: Path, *flags: str) -> None:
    """Prints the command's test risk, time and peak memory, with no embedding cached."""
    with tempfile.TemporaryDirectory() as scratch:
        command = ["minrisk", "fit", train, "--test", test, *flags, "-o", f"{scratch}/model", "--json"]
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "MINRISK_CACHE": scratch})
        result = json.load(child.stdout)
        peak, seconds = os.wait4(child.pid, 0)[2].ru_maxrss, time.perf_counter() - start
    wrong = 100 * result["test"]["estimate"]
    print(f"{name}: {wrong:.2f}% wrong by {result['model']} in {seconds:.0f} s and {peak // 1000} MB", flush=True)


def place(scratch: Path, is_test: bool, label: object, name: str) -> Path:
    """Where a file of this class goes."""
    folder = scratch / ("test" if is_test else "train") / str(label)
    folder.mkdir(parents=True, exist_ok=True)
    return folder / name


def encoders(data: Path, scratch: Path) -> None:
    """TrashNet with every fifth photo held out, and Banking77 with eight random rows of each class."""
    import pandas as pd

    rows = pd.read_csv(data / "text/banking77-train.csv").groupby("category")
    for seed in range(3):
        rows.sample(8, random_state=seed).to_csv(scratch / "few.csv", index=False)
        test = data / "text/banking77-test.csv"
        fit(f"Banking77, seed {seed}", scratch / "few.csv", test, "--target", "category", "--encoder", MINILM)
    for at, photo in enumerate(map(Path, items(data)[1])):
        shutil.copy(photo, place(scratch, at % 5 == 4, photo.parent.name, photo.name))
    fit("TrashNet", scratch / "train", scratch / "test", "--encoder", DINOV2)


def fashion(_: Path, scratch: Path) -> None:
    """Its 70,000 images as PNG files."""
    for part in "train", "t10k":
        images, labels = (
            np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8)
            for path in sorted(Path("/usr/share/datasets/fashion-mnist").glob(f"{part}-*"))
        )
        for at, (image, label) in enumerate(zip(images[16:].reshape(-1, 28, 28), labels[8:], strict=True)):
            Image.fromarray(image).save(place(scratch, part == "t10k", label, f"{at}.png"))
    fit("Fashion-MNIST", scratch / "train", scratch / "test")


def motion(data: Path, scratch: Path) -> None:
    """Four clips of each of 60 photos, which differ only in motion. Half of the photos are unseen."""
    for at, photo in enumerate(random.Random(0).sample(items(data)[1], 60)):
        for label, path in MOTIONS.items():
            clip, moving = place(scratch, at >= 30, label, f"{at}.mp4"), f"scale=1024:-1,zoompan={path}:d=50:s=192x144"
            subprocess.run(["ffmpeg", "-v", "error", "-i", photo, "-vf", moving, clip], check=True)
    fit("Motion", scratch / "train", scratch / "test", "--group", r"\d+")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, agreement, encoders, fashion, motion)}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(sys.argv[1]), Path(folder))
