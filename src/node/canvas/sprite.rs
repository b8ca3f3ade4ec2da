//! Images on a canvas.

use std::sync::Arc;

use glam::{BVec2, UVec2, Vec2};

use crate::asset::{Filter, Picture};
use crate::error::{InvalidValue, require_valid};
use crate::math::Rect;

/// An image, or a rectangle of it, one unit to a pixel. The node's colour and tint multiply it.
///
/// Images are packed into one texture by themselves, so any number share a draw call. One that is
/// over 2,046 pixels a side is drawn by a call of its own.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Sprite(pub(crate) Arc<Settings>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub picture: Picture,
    corner: UVec2,
    pub cell: UVec2,
    anchor: Vec2,
    flip: BVec2,
    pub repeat: Option<Rect>,
    pub filter: Filter,
    frames: Option<Frames>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Frames {
    count: u32,
    per_second: f32,
    loops: bool,
    /// The clock when a node was given it.
    start_time: Option<f64>,
}

impl Sprite {
    /// The whole image, smooth, with its top left corner at the node.
    pub fn new(picture: impl Into<Picture>) -> Self {
        let picture = picture.into();
        let (corner, cell, flip) = (UVec2::ZERO, picture.size().into(), BVec2::FALSE);
        let filter = Filter::Smooth;
        Self(Arc::new(Settings { picture, corner, cell, anchor: Vec2::ZERO, flip, repeat: None, filter, frames: None }))
    }

    fn with(mut self, edit: impl FnOnce(&mut Settings)) -> Self {
        edit(Arc::make_mut(&mut self.0));
        self
    }

    /// Shows only this cell of the image. No pixel from beyond it ever bleeds in.
    pub fn cell(self, corner: [u32; 2], size: [u32; 2]) -> Self {
        self.with(|it| (it.corner, it.cell) = (corner.into(), size.into()))
    }

    /// Sets the point that is anchored at the node, from `[0.0, 0.0]` at the top left to `[1.0, 1.0]`.
    /// Unlike the node's origin, it does not move the children.
    pub fn anchor(self, anchor: impl Into<Vec2>) -> Self {
        self.with(|it| it.anchor = anchor.into())
    }

    /// Anchors its centre at the node.
    pub fn centered(self) -> Self {
        self.anchor([0.5; 2])
    }

    /// Mirrors the image within its rectangle.
    pub fn flip(self, left_to_right: bool, top_to_bottom: bool) -> Self {
        self.with(|it| it.flip = BVec2::new(left_to_right, top_to_bottom))
    }

    /// Shows `area` of an endless tiling of the cell. Move the area to scroll it.
    pub fn repeat(self, area: Rect) -> Self {
        self.with(|it| it.repeat = Some(area))
    }

    /// Sets the texture filter, which applies when it is scaled, rotated or between pixels.
    pub fn filter(self, filter: Filter) -> Self {
        self.with(|it| it.filter = filter)
    }

    /// Loops over `count` cells, as the scene's clock runs: from the
    /// [first](Self::cell) to the right, and on from the start of the next row.
    pub fn looping(self, count: u32, per_second: f32) -> Self {
        self.with(|it| it.frames = Some(Frames { count, per_second, loops: true, start_time: None }))
    }

    /// As [`Self::looping`], but it stays at the last cell.
    pub fn once(self, count: u32, per_second: f32) -> Self {
        self.with(|it| it.frames = Some(Frames { count, per_second, loops: false, start_time: None }))
    }

    /// Starts the frame animation at `time`, unless it is already running.
    pub(crate) fn start_animation(&mut self, time: f64) {
        if let Some(frames @ Frames { start_time: None, .. }) = self.0.frames {
            Arc::make_mut(&mut self.0).frames = Some(Frames { start_time: Some(time), ..frames });
        }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        let settings = &*self.0;
        let [width, height] = settings.picture.size();
        let is_inside = |corner: UVec2| corner.saturating_add(settings.cell).cmple(UVec2::new(width, height)).all();
        require_valid(
            settings.cell.min_element() > 0 && is_inside(settings.corner),
            "cell",
            (settings.corner.to_array(), settings.cell.to_array()),
            format_args!("a non-empty rectangle inside the {width}x{height} image"),
        )?;
        require_valid(settings.anchor.is_finite(), "anchor", settings.anchor, "a finite point")?;
        if let Some(area) = settings.repeat {
            require_valid(area.is_proper(), "repeat", area, "a finite, non-empty rectangle")?;
        }
        if let Some(Frames { count, per_second, .. }) = settings.frames {
            let expected = format_args!("at least 1, with every frame inside the {width}x{height} image");
            require_valid(count > 0 && is_inside(settings.get_frame_corner(count - 1)), "count", count, expected)?;
            require_valid(per_second >= 0.0, "per_second", per_second, "a value >= 0")?;
        }
        Ok(())
    }
}

/// # Getters
impl Sprite {
    /// The whole image.
    pub fn picture(&self) -> &Picture {
        &self.0.picture
    }

    /// The top left corner and the size of the cell, in pixels. For an animation, it is the first frame.
    pub fn get_cell(&self) -> ([u32; 2], [u32; 2]) {
        (self.0.corner.into(), self.0.cell.into())
    }

    /// The point at the node's position, as a fraction of the sprite's size.
    pub fn get_anchor(&self) -> Vec2 {
        self.0.anchor
    }

    /// Whether it is mirrored horizontally, and vertically.
    pub fn get_flip(&self) -> [bool; 2] {
        self.0.flip.into()
    }

    /// The area that the cell is tiled over, if it repeats.
    pub fn get_repeat(&self) -> Option<Rect> {
        self.0.repeat
    }

    /// The texture filter.
    pub fn get_filter(&self) -> Filter {
        self.0.filter
    }

    /// The number of frames, which is 1 if it is not animated.
    pub fn frame_count(&self) -> u32 {
        self.0.frames.map_or(1, |frames| frames.count)
    }

    /// The frames per second, if it is animated.
    pub fn frame_rate(&self) -> Option<f32> {
        self.0.frames.map(|frames| frames.per_second)
    }

    /// Whether its animation restarts after the last frame.
    pub fn is_looping(&self) -> bool {
        self.0.frames.is_some_and(|frames| frames.loops)
    }
}

impl Settings {
    /// In the node's local space.
    #[inline]
    pub fn rect(&self) -> Rect {
        let size = self.repeat.map_or(self.cell.as_vec2(), |area| area.size());
        Rect::new(-self.anchor * size, size)
    }

    /// Where the top left and the bottom right of the image lie, in the node's local space.
    #[inline]
    pub fn corners(&self) -> [Vec2; 2] {
        let Rect { min, max } = self.rect();
        [Vec2::select(self.flip, max, min), Vec2::select(self.flip, min, max)]
    }

    /// The corner of the cell that shows at this time.
    #[inline]
    pub fn corner_at(&self, now: f64) -> UVec2 {
        let Some(Frames { count, per_second, loops, start_time }) = self.frames else { return self.corner };
        // Rounding must not delay a frame that is due just now.
        let frame = ((now - start_time.unwrap_or(now)) * f64::from(per_second) + 1e-6) as u64;
        self.get_frame_corner(if loops { frame % u64::from(count) } else { frame.min(u64::from(count) - 1) } as u32)
    }

    pub fn is_animated(&self) -> bool {
        self.frames.is_some()
    }

    fn get_frame_corner(&self, frame: u32) -> UVec2 {
        let (margin, first) = (self.corner.x % self.cell.x, self.corner.x / self.cell.x);
        let (columns, cell_index) = ((self.picture.size()[0] - margin) / self.cell.x, first.saturating_add(frame));
        UVec2::new(
            margin + cell_index % columns * self.cell.x,
            self.corner.y.saturating_add((cell_index / columns).saturating_mul(self.cell.y)),
        )
    }
}
