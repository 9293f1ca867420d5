//! Reading an image as a person would see it.

pub mod features;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Mutex;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8x3, U16x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ExtendedColorType, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};
use minrisk_kernels::vectorized;

use crate::limits::{MOST_IMAGE_BYTES, MOST_PIXELS, check_bytes, check_pixels};
use crate::{Fault, Result};

/// Images that take more bytes than this are decoded one at a time, so that many cores do not fill the memory.
const LARGE: u64 = 200_000_000;
static TURN: Mutex<()> = Mutex::new(());

/// Upright, in colour, and on white where it was transparent.
pub struct Picture {
    pub size: [u32; 2],
    pixels: Pixels,
}

/// The red, the green and the blue, each from 0 to 1 and row after row.
pub type Colours = [Vec<f32>; 3];

enum Pixels {
    Narrow(Vec<U8x3>),
    Wide(Vec<U16x3>),
}

/// Its width and height, without decoding it.
pub fn size(path: &Path) -> Result<[u32; 2]> {
    Ok(reader(path)?.into_dimensions().map_err(fault)?.into())
}

impl Picture {
    pub fn read(path: &Path) -> Result<Self> {
        let reader = reader(path)?;
        let is_cut =
            reader.format() == Some(ImageFormat::Jpeg) && is_cut_short(&fs::read(path).map_err(Fault::damaged)?);
        let mut decoder = reader.into_decoder().map_err(fault)?;
        let (size, colour) = (<[u32; 2]>::from(decoder.dimensions()).map(u64::from), decoder.color_type());
        let depth = u64::from(colour.bytes_per_pixel() / colour.channel_count());
        check_pixels(size, MOST_PIXELS / depth)?;
        if is_cut || size.contains(&0) {
            return Err(Fault::damaged(if is_cut { "it is cut short" } else { "it has no pixels" }));
        }
        let _turn = (4 * depth * size[0] * size[1] > LARGE).then(|| TURN.lock());
        let orientation = decoder.orientation();
        let mut image = DynamicImage::from_decoder(decoder).map_err(fault)?;
        // A camera's notes may be damaged where its pixels are not.
        orientation.into_iter().for_each(|orientation| image.apply_orientation(orientation));
        let size = [image.width(), image.height()];
        let on_white =
            |[r, g, b, alpha]: [u32; 4], top: u32| [r, g, b].map(|x| top - ((top - x) * alpha + top / 2) / top);
        let pixels = if depth > 1 {
            let opaque = |pixel: &[u16; 4]| U16x3::new(on_white(pixel.map(u32::from), 65_535).map(|x| x as u16));
            Pixels::Wide(image.into_rgba16().as_chunks().0.iter().map(opaque).collect())
        } else if colour.has_alpha() {
            let opaque = |pixel: &[u8; 4]| U8x3::new(on_white(pixel.map(u32::from), 255).map(|x| x as u8));
            Pixels::Narrow(image.into_rgba8().as_chunks().0.iter().map(opaque).collect())
        } else {
            return Ok(Self::from_rgb(size, &image.into_rgb8()));
        };
        Ok(Self { size, pixels })
    }

    /// From three bytes a pixel.
    pub fn from_rgb(size: [u32; 2], bytes: &[u8]) -> Self {
        Self { size, pixels: Pixels::Narrow(bytes.as_chunks().0.iter().map(|&pixel| U8x3::new(pixel)).collect()) }
    }

    /// Stretched to a square.
    pub fn square(&self, side: usize) -> Colours {
        self.resized([0.0, 0.0, self.size[0].into(), self.size[1].into()], [side as u32; 2], FilterType::Bilinear)
            .values()
    }

    /// The middle square, after a bicubic resizing that gives the shorter side this length.
    pub fn middle(&self, shorter: usize, side: usize) -> Colours {
        let [(left, width), (top, height)] = self.size.map(|length| {
            let resized = shorter * length as usize / self.size[0].min(self.size[1]) as usize;
            let scale = f64::from(length) / resized as f64;
            let start = ((resized - side) / 2) as f64 * scale;
            (start, (side as f64 * scale).min(f64::from(length) - start))
        });
        // Across and then down, as Pillow does: networks notice even the rounding in between.
        let (side, rows) = (side as u32, self.size[1]);
        let narrowed = self.resized([left, 0.0, width, rows.into()], [side, rows], FilterType::CatmullRom);
        narrowed.resized([0.0, top, side.into(), height], [side; 2], FilterType::CatmullRom).values()
    }

    /// As a JPEG of 160 pixels on its longer side.
    pub fn thumbnail(&self) -> Option<Vec<u8>> {
        let size =
            self.size.map(|length| (160 * u64::from(length) / u64::from(self.size[0].max(self.size[1]))).max(1) as u32);
        let [red, green, blue] =
            self.resized([0.0, 0.0, self.size[0].into(), self.size[1].into()], size, FilterType::Bilinear).values();
        let pixels: Vec<u8> =
            (0..red.len()).flat_map(|at| [red[at], green[at], blue[at]].map(|x| (255.0 * x).round() as u8)).collect();
        let mut bytes = vec![];
        JpegEncoder::new_with_quality(&mut bytes, 80)
            .encode(&pixels, size[0], size[1], ExtendedColorType::Rgb8)
            .ok()?;
        Some(bytes)
    }

    fn resized(&self, [left, top, width, height]: [f64; 4], size: [u32; 2], filter: FilterType) -> Self {
        fn resize<P: PixelTrait>(pixels: &[P], [old, new]: [[u32; 2]; 2], options: ResizeOptions) -> Vec<P> {
            let from = TypedImageRef::new(old[0], old[1], pixels).expect("whole rows");
            let mut to = TypedImage::new(new[0], new[1]);
            Resizer::new().resize_typed(&from, &mut to, &options).expect("the crop lies within the image");
            to.pixels().to_vec()
        }
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).crop(left, top, width, height);
        let pixels = match &self.pixels {
            Pixels::Narrow(pixels) => Pixels::Narrow(resize(pixels, [self.size, size], options)),
            Pixels::Wide(pixels) => Pixels::Wide(resize(pixels, [self.size, size], options)),
        };
        Self { size, pixels }
    }

    fn values(&self) -> Colours {
        let channel = |c: usize| match &self.pixels {
            Pixels::Narrow(pixels) => vectorized!(mapped(pixels, |pixel| f32::from(pixel.0[c]) / 255.0)),
            Pixels::Wide(pixels) => mapped(pixels, |pixel| f32::from(pixel.0[c]) / 65_535.0),
        };
        [0, 1, 2].map(channel)
    }
}

#[inline(always)]
fn mapped<P>(pixels: &[P], value: impl Fn(&P) -> f32) -> Vec<f32> {
    let mut out = vec![0.0; pixels.len()];
    for (out, pixel) in out.iter_mut().zip(pixels) {
        *out = value(pixel);
    }
    out
}

fn reader(path: &Path) -> Result<ImageReader<BufReader<File>>> {
    check_bytes(path.metadata().map_err(Fault::damaged)?.len(), MOST_IMAGE_BYTES, "scale the image down")?;
    let mut file = BufReader::new(File::open(path).map_err(Fault::damaged)?);
    // A phone's photo may be so under any name.
    if file.fill_buf().map_err(Fault::damaged)?.get(4..8) == Some(b"ftyp") {
        return Err(Fault::Item("it is HEIC or AVIF, which is not read; save it as PNG or JPEG".into()));
    }
    let mut reader = ImageReader::new(file).with_guessed_format().map_err(Fault::damaged)?;
    if reader.format().is_none() {
        return Err(Fault::damaged("it is no image of a known format"));
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(2 * MOST_IMAGE_BYTES);
    reader.limits(limits);
    Ok(reader)
}

fn fault(error: ImageError) -> Fault {
    match error {
        ImageError::Unsupported(_) => Fault::Item(format!("{}; save it as PNG or JPEG", Fault::damaged(error))),
        _ => Fault::damaged(error),
    }
}

/// Whether a JPEG's scan has no end marker. The decoder would paint the rest grey.
fn is_cut_short(bytes: &[u8]) -> bool {
    let mut at = 2;
    // Segments are skipped by their lengths, since one may hold a whole thumbnail.
    while let Some(&[0xFF, 0xC0..=0xD9 | 0xDB..=0xFE, high, low]) = bytes.get(at..at + 4) {
        at += 2 + usize::from(u16::from_be_bytes([high, low]));
    }
    !bytes[at.min(bytes.len())..].windows(2).rev().any(|pair| pair == [0xFF, 0xD9])
}
