use std::fs;

use image::{DynamicImage, ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage};

use crate::*;

/// With few colours, so that a GIF holds it.
fn scene(width: u32, height: u32) -> DynamicImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([x / 7 % 4 * 60, (x + 2 * y) / 9 % 4 * 70, y / 5 % 4 * 80].map(|c| c as u8))
    })
    .into()
}

fn saved(image: impl Into<DynamicImage>, name: &str) -> Vec<f32> {
    let folder = tempfile::tempdir().unwrap();
    image.into().save(folder.path().join(name)).unwrap();
    features(&folder.path().join(name)).unwrap()
}

#[test]
fn format_depth_and_alpha_change_nothing() {
    let (image, plain) = (scene(60, 60), saved(scene(60, 60), "a.png"));
    for name in ["a.bmp", "a.TIFF", "a.webp", "a.gif", "a.ppm"] {
        assert_eq!(saved(image.clone(), name), plain, "{name}");
    }
    assert_eq!(saved(image.to_rgba8(), "a.png"), plain);
    assert!(distance(&plain, &saved(image.to_rgb16(), "a.png")) < 1e-6);
    assert!(distance(&plain, &saved(image.to_rgba16(), "a.tif")) < 1e-6);
    assert!(
        distance(&plain, &saved(image.clone(), "a.jpg")) < 0.5 * distance(&plain, &saved(image.rotate90(), "a.png"))
    );
    let grey = DynamicImage::from(image.to_luma8());
    assert_eq!(saved(grey.to_rgb8(), "a.png"), saved(grey, "a.png"));
    let ink = |x: u32, y: u32| (x + y) % 11 < 3;
    let on_glass = RgbaImage::from_fn(30, 30, |x, y| Rgba([0, 0, 0, 255 * u8::from(ink(x, y))]));
    assert_eq!(
        saved(on_glass, "a.png"),
        saved(RgbImage::from_fn(30, 30, |x, y| Rgb([255 * u8::from(!ink(x, y)); 3])), "a.png")
    );
}

#[test]
fn small_images_keep_their_pixels_and_all_sixteen_bits() {
    let dim: ImageBuffer<Luma<u16>, _> = ImageBuffer::from_fn(10, 10, |x, y| Luma([(10 * y + x) as u16]));
    let found = saved(dim, "a.png");
    assert!((0..100).all(|at| (found[at] * 65_535.0 - at as f32).abs() < 1e-3));
}

#[test]
fn any_size_has_finite_features() {
    for (width, height) in [(1, 1), (1, 900), (900, 2), (33, 33), (97, 400), (1500, 1100)] {
        assert!(saved(scene(width, height), "a.png").len() > 600);
    }
}

#[test]
fn gradients_point_across_stripes() {
    for direction in 0..9 {
        let (sin, cos) = (std::f32::consts::PI * direction as f32 / 9.0).sin_cos();
        let stripe = |x: u32, y: u32| Rgb([(128.0 + 100.0 * (0.3 * (x as f32 * cos + y as f32 * sin)).sin()) as u8; 3]);
        let found = saved(RgbImage::from_fn(70, 70, stripe), "a.png");
        // The middle cell, after 96 pixels.
        let cell = &found[96 + 24 * 9..][..9];
        assert!(
            cell[direction].powi(2) > 0.9 * cell.iter().map(|root| root * root).sum::<f32>(),
            "{direction}: {cell:?}"
        );
    }
}

#[test]
fn a_photo_is_turned_as_its_exif_says() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.jpg");
    scene(64, 48).save(&path).unwrap();
    let (bytes, upright) = (fs::read(&path).unwrap(), saved(image::open(&path).unwrap().rotate90(), "a.png"));
    // Orientation 6: turn a quarter clockwise.
    let exif = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    fs::write(&path, [&bytes[..2], exif, &bytes[2..]].concat()).unwrap();
    assert_eq!(features(&path).unwrap(), upright);
}

#[test]
fn inks_are_turned_into_light() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/media/fixtures");
    let [light, inks] = ["image.png", "cmyk.jpg"].map(|name| features(&fixtures.join(name)).unwrap());
    // The pixels and the coarse colours.
    assert!(distance(&light[..31 * 31 + 32], &inks[..31 * 31 + 32]) < 0.02);
}

#[test]
fn heic_is_refused_by_its_content() {
    let folder = tempfile::tempdir().unwrap();
    for path in ["a.HEIC", "a.jpg"].map(|name| folder.path().join(name)) {
        fs::write(&path, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic").unwrap();
        assert_refused(&path, "HEIC or AVIF, which is not read; save it as PNG or JPEG");
    }
}

#[test]
fn damaged_and_huge_files_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.jpg", "a.png", "a.bmp", "a.webp", "a.gif", "a.tif"] {
        let path = folder.path().join(name);
        scene(200, 200).save(&path).unwrap();
        let bytes = fs::read(&path).unwrap();
        for damaged in [&bytes[..bytes.len() / 2], &bytes[..9], b"", b"<html>not found</html>"] {
            fs::write(&path, damaged).unwrap();
            assert_refused(&path, "cannot be read");
        }
    }
    fs::write(folder.path().join("a.pgm"), "P5 20000 20000 255 ").unwrap();
    assert_refused(&folder.path().join("a.pgm"), "20000 by 20000 pixels, past the limit");
    assert_refused(&folder.path().join("absent.png"), "no such file");
}
