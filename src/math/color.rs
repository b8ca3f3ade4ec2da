//! Colour, with its colour space named wherever numbers go in or out.

use std::ops::Mul;
use std::str::FromStr;
use std::sync::LazyLock;

use glam::{Vec3, Vec4};

/// A colour with sRGB primaries, held as linear light, and its alpha: 1 is opaque and 0 is transparent.
///
/// Lights and backgrounds ignore the alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    rgb: Vec3,
    alpha: f32,
}

impl Color {
    /// Leaves any colour unchanged when multiplied with it.
    pub const WHITE: Self = Self::linear(1.0, 1.0, 1.0);
    /// No light.
    pub const BLACK: Self = Self::linear(0.0, 0.0, 0.0);

    /// From linear light, as glTF factors and shaders hold it.
    pub const fn linear(red: f32, green: f32, blue: f32) -> Self {
        Self { rgb: Vec3::new(red, green, blue), alpha: 1.0 }
    }

    /// From encoded sRGB bytes, as colour pickers and PNG files hold them.
    pub fn srgb(red: u8, green: u8, blue: u8) -> Self {
        Self::from_encoded(Vec3::from([red, green, blue].map(f32::from)) / 255.0)
    }

    /// From encoded sRGB, from 0 to 1.
    pub(crate) fn from_encoded(encoded: Vec3) -> Self {
        Self { rgb: encoded.map(decode_srgb), alpha: 1.0 }
    }

    /// From encoded sRGB written as `0xRRGGBB`.
    pub fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self::srgb(red, green, blue)
    }

    /// The same colour with another alpha.
    #[must_use]
    pub const fn with_alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Red, green and blue as linear light.
    pub fn to_linear(self) -> [f32; 3] {
        self.rgb.into()
    }

    /// The opacity, from 0 to 1.
    pub fn alpha(self) -> f32 {
        self.alpha
    }

    /// Mixes in linear light: 0 gives `self`, 1 gives `other`.
    #[must_use]
    pub fn lerp(self, other: Self, amount: f32) -> Self {
        Self::from_vec4(self.to_vec4().lerp(other.to_vec4(), amount))
    }

    #[inline]
    pub(crate) fn is_finite(self) -> bool {
        self.rgb.is_finite() && self.alpha.is_finite()
    }

    /// Linear and opaque.
    pub(crate) fn from_rgb(channels: impl Into<Vec3>) -> Self {
        Self { rgb: channels.into(), alpha: 1.0 }
    }

    pub(crate) fn from_vec4(channels: Vec4) -> Self {
        Self { rgb: channels.truncate(), alpha: channels.w }
    }

    #[inline]
    pub(crate) fn to_vec4(self) -> Vec4 {
        self.rgb.extend(self.alpha)
    }

    /// With each channel clamped to 0..=1.
    pub(crate) fn saturated(self) -> Self {
        Self::from_vec4(self.to_vec4().max(Vec4::ZERO).min(Vec4::ONE))
    }

    /// Red, green and blue as encoded sRGB, from 0 to 1.
    pub(crate) fn to_encoded(self) -> [f32; 3] {
        self.to_linear().map(encode_srgb)
    }

    #[inline]
    pub(crate) fn from_unorm16(channels: [u16; 4]) -> Self {
        Self::from_vec4(Vec4::from(channels.map(f32::from)) / 65535.0)
    }

    /// Linear. Sixteen bits hold even the darkest sRGB step in 20 units.
    pub(crate) fn to_unorm16(self) -> [u16; 4] {
        self.to_vec4().to_array().map(|channel| (channel * 65535.0 + 0.5) as u16)
    }
}

/// From a linear channel of 16 bits to an encoded one of 8, by a table.
#[inline(always)]
pub(crate) fn srgb_from_linear() -> impl Fn(u16) -> u8 {
    static ENCODED: LazyLock<Box<[u8]>> = LazyLock::new(|| {
        (0..=u16::MAX).map(|it| (encode_srgb(f32::from(it) / 65535.0) * 255.0).round() as u8).collect()
    });
    let table: &[u8] = &ENCODED[..1 << 16];
    move |channel| table[usize::from(channel)]
}

/// The inverse of [`srgb_from_linear`].
pub(crate) fn linear_from_srgb() -> impl Fn(u8) -> u16 {
    static DECODED: LazyLock<[u16; 256]> =
        LazyLock::new(|| std::array::from_fn(|it| (decode_srgb(it as f32 / 255.0) * 65535.0).round() as u16));
    let table = &*DECODED;
    move |channel| table[usize::from(channel)]
}

/// From linear channels of 16 bits to encoded ones of 8, multiplied by their alpha: what a canvas blends.
#[inline(always)]
pub(crate) fn premultiplied_srgb(linear: [u16; 4]) -> [u8; 4] {
    if linear == [u16::MAX; 4] {
        return [u8::MAX; 4];
    }
    let [red, green, blue, _] = linear.map(srgb_from_linear());
    [red, green, blue, u8::MAX].map(|channel| ((u32::from(channel) * u32::from(linear[3]) + 0x7fff) / 0xffff) as u8)
}

// The two halves of the transfer function of IEC 61966-2-1.
fn decode_srgb(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

fn encode_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

impl Mul for Color {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { rgb: self.rgb * other.rgb, alpha: self.alpha * other.alpha }
    }
}

/// Brightens or dims, and keeps the alpha.
impl Mul<f32> for Color {
    type Output = Self;

    fn mul(self, brightness: f32) -> Self {
        Self { rgb: self.rgb * brightness, ..self }
    }
}

/// The text was not six hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid colour: {text:?}, expected six hexadecimal digits, such as 1e90ff")]
pub struct ParseColorError {
    text: String,
}

/// Reads encoded sRGB written as `RRGGBB` or `#RRGGBB`.
impl FromStr for Color {
    type Err = ParseColorError;

    fn from_str(text: &str) -> Result<Self, ParseColorError> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        match u32::from_str_radix(digits, 16) {
            Ok(rgb) if digits.len() == 6 && !digits.starts_with('+') => Ok(Self::hex(rgb)),
            _ => Err(ParseColorError { text: text.into() }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_exactly_six_hexadecimal_digits() {
        assert_eq!("#FF8000".parse(), Ok(Color::srgb(255, 128, 0)));
        assert_eq!("ff8000".parse(), Ok(Color::hex(0xff8000)));
        for text in ["", "fff", "+ff800", "ff80000", "gg8000", "ff80é"] {
            assert_eq!(text.parse::<Color>(), Err(ParseColorError { text: text.into() }));
        }
    }
}
