<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="assay" tests="1" failures="1" errors="0">
  <testsuite name="planted" tests="1" failures="1" errors="0" skipped="0">
    <properties>
      <property name="assay_version" value="0.1.0" />
      <property name="command" value="assay check --backend 'exec:./planted-worker tanh,name=planted' --op Tanh --dtype f32 --suite layer --cases 2 --jobs 1 --out run" />
      <property name="name" value="planted" />
      <property name="options" value="" />
      <property name="seed" value="0" />
      <property name="spec" value="exec:./planted-worker tanh,name=planted" />
      <property name="version" value="1" />
    </properties>
    <testcase classname="planted.operators" name="Tanh" time="0">
      <failure message="Tanh on planted 1: wrong value (tanh-7f92be)">FAIL  Tanh on planted 1: wrong value    2 cases, first layer/Tanh/0
  smallest   Tanh(X f32[1])
  values     X=[1]
  detail     Y[0] expected 0.7615942 +/- 9.5e-07, got 0.7616942; 1 of 1 elements are wrong
  trigger    none: every simpler case that was tried fails too
  replay     assay check run/findings/tanh-7f92be --backend 'exec:./planted-worker tanh,name=planted'

wrong: proved 0, claimed 2, of 2 cases
wrong in 2 of 2 accepted cases</failure>
    </testcase>
  </testsuite>
</testsuites>
