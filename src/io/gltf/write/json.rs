//! JSON that is parsed only as deep as it is edited, so that all else is written back byte for byte.
//!
//! Paths are member names joined by `/`. In [`Json::visit`], `*` matches every member or item, and `*Suffix`
//! every member whose name has that suffix.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::schema::Member;

/// In bytes. Most objects fit without a reallocation.
const TEXT_CAPACITY: usize = 128;

#[derive(Clone)]
pub(super) enum Json<'a> {
    /// Valid JSON, which is written without being validated again.
    Text(Cow<'a, [u8]>),
    Object(Members<'a>),
    Array(Vec<Json<'a>>),
}

pub(super) type Members<'a> = BTreeMap<Name<'a>, Json<'a>>;

/// A member's name. Unlike a bare `Cow`, it borrows from the text that it is parsed from.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub(super) struct Name<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Borrow<str> for Name<'_> {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Default for Json<'_> {
    fn default() -> Self {
        Self::Object(Members::new())
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|text| Self::Text(text.get().as_bytes().into()))
    }
}

/// Appends `value` to `text` as JSON.
pub(super) fn append_value(text: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(text, value).expect("the schema's maps have string keys");
}

impl<'a> Json<'a> {
    pub fn new(value: &impl Serialize) -> Self {
        let mut text = Vec::with_capacity(TEXT_CAPACITY);
        append_value(&mut text, value);
        Self::Text(text.into())
    }

    pub fn write(&self, writer: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Text(text) => writer.write_all(text),
            Self::Object(members) => {
                writer.write_all(b"{")?;
                for (index, (name, value)) in members.iter().enumerate() {
                    writer.write_all(if index > 0 { b"," } else { b"" })?;
                    serde_json::to_writer(&mut *writer, &name.0)?;
                    writer.write_all(b":")?;
                    value.write(writer)?;
                }
                writer.write_all(b"}")
            }
            Self::Array(items) => {
                writer.write_all(b"[")?;
                for (index, item) in items.iter().enumerate() {
                    writer.write_all(if index > 0 { b"," } else { b"" })?;
                    item.write(writer)?;
                }
                writer.write_all(b"]")
            }
        }
    }

    pub fn append_to(&self, text: &mut Vec<u8>) {
        self.write(text).expect("writing to a Vec cannot fail");
    }

    pub fn to_text(&self) -> Cow<'_, [u8]> {
        if let Self::Text(text) = self {
            return Cow::Borrowed(text);
        }
        let mut text = Vec::with_capacity(TEXT_CAPACITY);
        self.append_to(&mut text);
        text.into()
    }

    /// The same value as text, which takes a fraction of the memory of parsed objects.
    pub fn into_compact(self) -> Self {
        if let Self::Text(_) = self { self } else { Self::Text(self.to_text().into_owned().into()) }
    }

    /// `None` if the value does not have the type `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&self.to_text()).ok()
    }

    /// Parses one level of an object or an array. Of two members with one name the later counts, as in loading.
    fn parse_level(text: &'a [u8]) -> Option<Self> {
        match text.trim_ascii_start().first()? {
            b'{' => serde_json::from_slice(text).ok().map(Self::Object),
            b'[' => serde_json::from_slice(text).ok().map(Self::Array),
            _ => None,
        }
    }

    fn expand(&mut self) {
        let expanded = match &*self {
            &Self::Text(Cow::Borrowed(text)) => Self::parse_level(text),
            Self::Text(Cow::Owned(text)) => Json::parse_level(text).map(Json::into_owned),
            _ => None,
        };
        if let Some(expanded) = expanded {
            *self = expanded;
        }
    }

    fn into_owned<'owned>(self) -> Json<'owned> {
        let own_member = |(name, value): (Name<'_>, Self)| (Name(name.0.into_owned().into()), value.into_owned());
        match self {
            Self::Text(text) => Json::Text(text.into_owned().into()),
            Self::Object(members) => Json::Object(members.into_iter().map(own_member).collect()),
            Self::Array(items) => Json::Array(items.into_iter().map(Self::into_owned).collect()),
        }
    }

    pub fn as_object(&mut self) -> Option<&mut Members<'a>> {
        self.expand();
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    pub fn as_array(&mut self) -> Option<&mut Vec<Self>> {
        self.expand();
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    pub fn get(&mut self, path: &str) -> Option<&mut Self> {
        path.split('/').try_fold(self, |json, name| json.as_object()?.get_mut(name))
    }

    /// The member `name`, which is added as an empty object if it is missing.
    pub fn get_or_insert(&mut self, name: &str) -> &mut Self {
        if self.as_object().is_none() {
            *self = Self::default();
        }
        self.as_object().expect("it has just been made an object").entry(Name(name.to_owned().into())).or_default()
    }

    pub fn insert(&mut self, path: &str, value: Self) {
        *path.split('/').fold(self, Self::get_or_insert) = value;
    }

    pub fn set(&mut self, path: &str, value: &impl Serialize) {
        self.insert(path, Self::new(value));
    }

    /// As [`Self::set`], but an absent `value` removes the member.
    pub fn set_or_remove(&mut self, path: &str, value: &(impl Member + Serialize)) {
        if value.is_absent() {
            self.remove(path);
        } else {
            self.set(path, value);
        }
    }

    /// Also removes each object on `path` that this leaves empty.
    pub fn remove(&mut self, path: &str) -> Option<Self> {
        let members = self.as_object()?;
        let Some((name, rest)) = path.split_once('/') else { return members.remove(path) };
        let child = members.get_mut(name)?;
        let removed = child.remove(rest)?;
        if child.as_object()?.is_empty() {
            members.remove(name);
        }
        Some(removed)
    }

    /// Overwrites the members that `patch` has, at any depth, and keeps the others.
    pub fn merge(&mut self, mut patch: Self) {
        let Some(members) = patch.as_object() else {
            *self = patch;
            return;
        };
        for (name, value) in std::mem::take(members) {
            self.get_or_insert(&name.0).merge(value);
        }
    }

    /// Calls `visitor` on each value whose path matches `pattern`.
    pub fn visit(&mut self, pattern: &str, visitor: &mut dyn FnMut(&mut Self)) {
        if pattern.is_empty() {
            return visitor(self);
        }
        let (segment, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
        self.expand();
        match (self, segment.strip_prefix('*')) {
            (Self::Array(items), Some("")) => items.iter_mut().for_each(|item| item.visit(rest, visitor)),
            (Self::Object(members), Some(suffix)) => {
                for (_, member) in members.iter_mut().filter(|(name, _)| name.0.ends_with(suffix)) {
                    member.visit(rest, visitor);
                }
            }
            (Self::Object(members), None) => {
                if let Some(member) = members.get_mut(segment) {
                    member.visit(rest, visitor);
                }
            }
            _ => {}
        }
    }
}
