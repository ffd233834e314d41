# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the ONNX files here with real Keras, and what Keras gives for a few synthetic frames.

It needs tensorflow and tf2onnx, which the tests do not. The files were made with Keras 3.16,
TensorFlow 2.22 and tf2onnx 1.17.
"""

from pathlib import Path

import keras
import numpy as np
from keras import layers

HERE = Path(__file__).parent
LENGTH, CLASSES = 128, 4


def frames(count, seed):
    """BPSK, QPSK, 8PSK and noise, as [count, length, 2]."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % CLASSES
    orders = 2 << labels[:, None]
    symbols = np.exp(2j * np.pi * random.integers(0, orders, (count, LENGTH // 4)) / orders)
    noise = random.normal(size=(count, LENGTH, 2))
    clean = np.stack([symbols.real, symbols.imag], 2).repeat(4, 1)
    return np.where(labels[:, None, None] == 3, 0.7 * noise, clean + 0.1 * noise), labels


def image_cnn():
    """In the manner of O'Shea's notebook: I and Q as the rows of an image."""
    return keras.Sequential(
        [
            keras.Input((2, LENGTH)),
            layers.Reshape((2, LENGTH, 1)),
            layers.ZeroPadding2D((0, 2)),
            layers.Conv2D(16, (1, 3), activation="relu"),
            layers.Dropout(0.2),
            layers.ZeroPadding2D((0, 2)),
            layers.Conv2D(16, (2, 3), activation="relu"),
            layers.AveragePooling2D((1, 8), padding="same"),
            layers.Flatten(),
            layers.Dense(16, activation="selu"),
            layers.Dense(CLASSES),
            layers.Activation("softmax"),
        ]
    )


def residual_cnn():
    x = samples = keras.Input((LENGTH, 2))
    for stride in (1, 2):
        x = layers.Conv1D(16, 4, stride, padding="same")(x)
        y = layers.LeakyReLU()(layers.BatchNormalization(momentum=0.8)(x))
        y = layers.SeparableConv1D(16, 3, padding="same", dilation_rate=2)(y)
        gate = layers.Dense(16, activation="sigmoid")(layers.GlobalAveragePooling1D()(y))
        x = layers.Activation("swish")(layers.Add()([x, layers.Multiply()([y, gate])]))
        x = layers.MaxPooling1D(3, 2, padding="same")(x)
    x = layers.Dense(16, activation="elu")(x)
    x = layers.Concatenate()([layers.GlobalAveragePooling1D()(x), layers.GlobalMaxPooling1D()(x)])
    return keras.Model(samples, layers.Activation("softmax")(layers.Dense(CLASSES)(x)))


if __name__ == "__main__":
    keras.utils.set_random_seed(1)
    (x, y), (kept, _) = frames(2048, 1), frames(8, 2)
    results = {"frames": (kept[..., 0] + 1j * kept[..., 1]).astype(np.complex64)}
    for build, axes in ((image_cnn, (0, 2, 1)), (residual_cnn, (0, 1, 2))):
        model = build()
        model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
        model.fit(x.transpose(axes), y, epochs=4, verbose=2)
        logits = keras.Model(model.inputs, model.layers[-2].output)
        results[build.__name__] = np.array(logits([kept.transpose(axes)]))
        model.export(HERE / f"{build.__name__}.onnx", format="onnx")
    np.savez(HERE / "logits.npz", **results)
