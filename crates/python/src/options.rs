//! Keyword arguments that several calls share.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use biprime::inbox::Inbox;
use biprime::modulus::ModulusOptions;
use biprime::{
    Asking, Error, Group, Identity, KeyOptions, Keyring, Oaep, Passphrase, Protection,
    SignatureScheme,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::prompts::Interpreter;
use crate::work::{OrRaise, briefly, refused};

#[derive(FromPyObject)]
enum Paths {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

/// Each is taken once. `None` is the same as leaving one out.
pub struct Keywords<'py>(Option<Bound<'py, PyDict>>);

impl<'py> Keywords<'py> {
    /// What `read` makes of them, if it has taken them all.
    pub fn read<T>(
        given: Option<&Bound<'py, PyDict>>,
        read: impl FnOnce(&Self) -> PyResult<T>,
    ) -> PyResult<T> {
        let keywords = Self(given.map(PyDictMethods::copy).transpose()?);
        let result = read(&keywords)?;
        match keywords.0.iter().flatten().next() {
            Some((name, _)) => {
                Err(PyTypeError::new_err(format!("unexpected keyword argument '{name}'")))
            }
            None => Ok(result),
        }
    }

    pub fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(given) = &self.0 else { return Ok(None) };
        let value = given.call_method1("pop", (name, None::<bool>))?;
        let wrong = |cause: PyErr| {
            PyTypeError::new_err(format!("argument '{name}': {}", cause.value(value.py())))
        };
        value.extract::<Option<T>>().map_err(|cause| wrong(cause.into()))
    }

    pub fn flag(&self, name: &str) -> PyResult<bool> {
        self.take(name).map(Option::unwrap_or_default)
    }

    fn choice<T: FromStr<Err = Error> + Default>(&self, name: &str) -> PyResult<T> {
        self.take::<String>(name)?.map_or(Ok(T::default()), |text| text.parse().or_raise())
    }

    /// Loads a group, and an identity that these keywords unlock.
    pub fn party(
        &self,
        py: Python,
        group: PathBuf,
        identity: PathBuf,
    ) -> PyResult<(Group, Identity)> {
        let keyring = self.keyring()?;
        briefly(py, move || Ok((Group::load(group)?, Identity::load(identity, &keyring)?)))
    }

    /// Opens the inbox at `place`, with the keyword `identity`.
    pub fn inbox(&self, py: Python, place: PathBuf) -> PyResult<Inbox> {
        let keyring = self.keyring()?;
        let identity = self.take::<PathBuf>("identity")?;
        briefly(py, move || {
            let identity = identity.map(|file| Identity::load(file, &keyring)).transpose()?;
            Inbox::open(place, identity, &keyring)
        })
    }

    /// What is told to the holders who look into `inbox`.
    pub fn asking(&self, inbox: &Inbox) -> PyResult<Asking> {
        let timeout = self.seconds("timeout")?.unwrap_or(Asking::DEFAULT_TIMEOUT);
        let note = self.take::<String>("note")?.unwrap_or_default();
        let asking =
            inbox.identity().cloned().into_iter().fold(Asking::default(), Asking::identity);
        asking.timeout(timeout).and_then(|asking| asking.note(&note)).or_raise()
    }

    pub fn seconds(&self, name: &str) -> PyResult<Option<Duration>> {
        let wrong = |_| refused(format!("{name} must be a number of seconds"));
        self.take(name)?.map(|time| Duration::try_from_secs_f64(time).map_err(wrong)).transpose()
    }

    pub fn key(&self) -> PyResult<KeyOptions> {
        Ok(KeyOptions::default()
            .insecure_size(self.flag("insecure_size")?)
            .refuse_digests(self.flag("refuse_digests")?)
            .usage(self.choice("usage")?)
            .protocol(self.choice("protocol")?)
            .security(self.choice("security")?)
            .test(self.choice("test")?))
    }

    pub fn modulus(&self, bits: Option<usize>) -> PyResult<ModulusOptions> {
        let options = ModulusOptions::default()
            .insecure_size(self.flag("insecure_size")?)
            .protocol(self.choice("protocol")?)
            .security(self.choice("security")?)
            .test(self.choice("test")?);
        let options = bits.into_iter().fold(options, ModulusOptions::bits);
        let options = self.take("quorum")?.into_iter().fold(options, ModulusOptions::quorum);
        Ok(self.take("least_parties")?.into_iter().fold(options, ModulusOptions::least_parties))
    }

    fn passphrase(&self, name: &str) -> PyResult<Option<Passphrase>> {
        self.take::<String>(name)?.map(|text| Passphrase::new(&text).or_raise()).transpose()
    }

    pub fn keyring(&self) -> PyResult<Keyring> {
        let keyring = Keyring::default().plugin_prompts(Interpreter);
        let keyring = self.passphrase("passphrase")?.into_iter().fold(keyring, Keyring::passphrase);
        let identities = match self.take("age_identity")? {
            Some(Paths::One(path)) => vec![path],
            Some(Paths::Several(paths)) => paths,
            None => Vec::new(),
        };
        // An identity file may have a passphrase to stretch.
        let open = || identities.into_iter().try_fold(keyring, Keyring::age_identities);
        Python::attach(|py| py.detach(open)).or_raise()
    }

    /// A real party's secret is left in the clear only if that is asked for.
    pub fn protection(&self, is_real: bool) -> PyResult<Protection> {
        self.protection_by("passphrase", is_real)
    }

    /// The same, where `keyword` gives the passphrase.
    pub fn protection_by(&self, keyword: &str, is_real: bool) -> PyResult<Protection> {
        let recipients = self.take::<Vec<String>>("recipients")?;
        match (self.passphrase(keyword)?, recipients, self.flag("no_encrypt")?) {
            (Some(passphrase), None, false) => Ok(Protection::passphrase(passphrase)),
            (None, Some(recipients), false) => {
                Ok(Protection::recipients(&recipients).or_raise()?.plugin_prompts(Interpreter))
            }
            (None, None, is_asked) if is_asked || !is_real => Ok(Protection::none()),
            _ => Err(refused(format!("give one of {keyword}, recipients and no_encrypt=True"))),
        }
    }

    pub fn scheme(&self) -> PyResult<SignatureScheme> {
        let scheme = SignatureScheme::new(self.choice("padding")?, self.choice("hash")?);
        Ok(self.take("salt_length")?.into_iter().fold(scheme, SignatureScheme::salt_length))
    }

    pub fn oaep(&self) -> PyResult<Oaep> {
        let oaep = Oaep::new(self.choice("hash")?);
        let mask =
            self.take::<String>("mgf_hash")?.map(|name| name.parse().or_raise()).transpose()?;
        let label = self.take::<Vec<u8>>("label")?.unwrap_or_default();
        Ok(mask.into_iter().fold(oaep, Oaep::mgf_hash).label(&label))
    }
}
