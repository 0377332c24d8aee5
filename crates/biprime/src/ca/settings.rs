//! The addresses that go into what an authority issues.

use serde::{Deserialize, Serialize};

use super::names;
use crate::error::Result;
use crate::x509::extensions::{
    CrlLocation, CrlLocations, Extension, ISSUER_LOCATION, Location, Locations, OCSP_LOCATION,
    PointName,
};

/// Where verifiers find what they need of an authority.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    /// Its CRL, which is the same at each.
    pub crl_urls: Vec<String>,
    /// Its certificate.
    pub issuer_url: Option<String>,
    /// Its OCSP responder.
    pub ocsp_url: Option<String>,
}

impl Settings {
    pub(super) fn of_version_1(crl_url: &Option<String>, issuer_url: &Option<String>) -> Self {
        let crl_urls = crl_url.iter().cloned().collect();
        Self { crl_urls, issuer_url: issuer_url.clone(), ocsp_url: None }
    }

    /// These, and those of `others` where these have none.
    pub(super) fn or(self, others: &Self) -> Self {
        Self {
            crl_urls: if self.crl_urls.is_empty() {
                others.crl_urls.clone()
            } else {
                self.crl_urls
            },
            issuer_url: self.issuer_url.or(others.issuer_url.clone()),
            ocsp_url: self.ocsp_url.or(others.ocsp_url.clone()),
        }
    }

    pub(super) fn extensions(&self) -> Result<Vec<Extension>> {
        let mut extensions = Vec::new();
        if !self.crl_urls.is_empty() {
            let point =
                |url: &String| Ok(CrlLocation { name: PointName::Full(vec![names::url(url)?]) });
            let points = self.crl_urls.iter().map(point).collect::<Result<_>>()?;
            extensions.push(Extension::new(&CrlLocations(points))?);
        }
        let mut locations = Vec::new();
        for (of, url) in [(OCSP_LOCATION, &self.ocsp_url), (ISSUER_LOCATION, &self.issuer_url)] {
            if let Some(url) = url {
                locations.push(Location { of: of.into(), name: names::url(url)? });
            }
        }
        if !locations.is_empty() {
            extensions.push(Extension::new(&Locations(locations))?);
        }
        Ok(extensions)
    }
}
